/* What the parts of the export share. Each policy is described in full, as a list of items, and the
 * difference between two such lists is then written out. */
#pragma once

#include "formats/slurm/export.h"

/* In the order in which Slurm needs them. */
enum item_kind {
    ITEM_SETTING, /* one line of slurm.conf */
    ITEM_NODES,
    ITEM_PARTITION,
    ITEM_QOS,
    ITEM_ACCOUNT,
    ITEM_USER,
    ITEM_COORDINATOR,
    ITEM_RESERVATION,
    ITEM_KIND_COUNT,
};

struct assignment {
    const char *key;
    const char *tres; /* the `cpu` of `GrpTRES=cpu=4`, or NULL */
    const char *value;
};

struct item {
    enum item_kind kind;
    const char *name;
    const char *account; /* of a user or a coordinator */
    GArray *assignments;
    struct item *caps; /* a partition's QOS, which only an export names */
    bool holds_caps;   /* it is such a QOS */
    bool is_due;       /* and is to be written */
};

struct exporter {
    const struct policy *policy;
    int64_t now_s;
    GStringChunk *texts;
    GPtrArray *items[ITEM_KIND_COUNT];
    GHashTable *by_identity;
    GArray *gaps;
    GHashTable *known_gaps;
    const char *bad_name;
};

/* The text lives as long as the result. */
const char *export_text(struct exporter *exporter, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `a,b`, of names that are checked. */
const char *export_names(struct exporter *exporter, name_list names);
/* Returns the name, after noting whether it is safe in slurm.conf and in a shell. */
const char *export_name(struct exporter *exporter, const char *name);
const char *export_host_list(struct exporter *exporter, const char *list);
/* Rounded to a whole number within Slurm's range; `setting` is noted if that changes it. */
const char *export_whole(struct exporter *exporter, double number, double most,
                         const char *setting);
/* In whole minutes, rounded up. */
const char *export_duration(struct exporter *exporter, int64_t duration_s, const char *setting);
const char *export_tres(struct exporter *exporter, const struct resource_type *type);
void note_gap(struct exporter *exporter, const char *setting, const char *why);

/* NULL if there is none. */
struct item *item_find(const struct exporter *exporter, enum item_kind kind, const char *name,
                       const char *account);
/* Adds it if there is none. */
struct item *item_for(struct exporter *exporter, enum item_kind kind, const char *name,
                      const char *account);
const char *item_value(const struct item *item, const char *key, const char *tres);
/* Replaces an earlier value. A value that is NULL sets nothing. */
void item_assign(struct item *item, struct assignment assignment);
#define item_set(item, key, value) item_assign(item, (struct assignment){key, NULL, value})

/* The parts, in the order in which they are called. */
void describe_cluster(struct exporter *exporter);
void describe_partitions(struct exporter *exporter);
void describe_qos(struct exporter *exporter);
void describe_accounts(struct exporter *exporter);
void describe_limits(struct exporter *exporter);
void describe_reservations(struct exporter *exporter);

/* Slurm's TmpDisk, which is no TRES. */
static inline bool is_temporary_disk(const struct resource_type *type)
{
    return type->scope == PER_NODE && g_str_equal(type->name, RESOURCE_TMP_NAME);
}

/* Whether every job is prepaid by its own account, as under Slurm's budgets. */
bool has_budgets(const struct policy *policy);

void write_difference(struct exporter *wanted, const struct exporter *today,
                      struct slurm_export *export);
