/* What the parts of the import share. The first error is kept, and after it every function here
 * does nothing harmful, so the parts go on without checking. */
#pragma once

#include "formats/slurm/import.h"

#define QOS_KEYS "QOS,QosLevel"
#define DEFAULT_QOS_KEYS "DefaultQOS,DefQOS,Def QOS"

/* Caps by scope and measure; `keys` has Slurm's name for each, and NULL where there is none. */
struct caps {
    double values[PER_ALL + 1][MEASURE_COUNT];
    const char *keys[PER_ALL + 1][MEASURE_COUNT];
};

struct site_node {
    const char *name;
    const struct slurm_entry *entry;
    const char *gpu_type; /* if all of its GPUs have the same one */
    bool has_gpus;
};

struct site_partition {
    const struct slurm_entry *entry;
    struct bitset *nodes;
    const char *host_list; /* NULL: all nodes, or none */
    int64_t tier;
    int64_t tier_rank; /* how many different tiers are lower */
    bool is_empty;
    bool is_evicted; /* another partition preempts it */
};

/* How an evicted job ends. */
struct manner {
    bool cancels;
    int64_t grace_s;
};

/* An account, or one user in one account. */
struct association {
    const struct slurm_entry *entry; /* NULL for a root that the files leave out */
    const char *name;
    struct association *parent;
    GPtrArray *accounts; /* these two are NULL for a user */
    GPtrArray *users;
    const struct bitset *qos; /* what it may use; NULL: anything */
    const char *default_qos;
    const struct caps *caps; /* or NULL */
};

struct importer {
    const struct slurm_site *site;
    const struct slurm_entry *cluster;
    struct slurm_import *result;
    GString *out;
    GError *error;
    GHashTable *omissions_by_text;
    GPtrArray *blocks;
    int64_t effort;

    GArray *nodes;            /* struct site_node */
    GHashTable *node_indices; /* from 1 */
    GArray *partitions;       /* struct site_partition */
    GHashTable *partition_names;
    int64_t tier_count;
    GPtrArray *qos_names;
    GHashTable *qos_indices;  /* from 1; those of the site's table come first, in its order */
    struct association *root; /* NULL if no accounts were given */
    GPtrArray *associations;  /* every parent before its children */
    GHashTable *accounts;     /* by name */
};

#define entries_foreach(type, item, array)                                                         \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                    \
        for (type * item; /* NOLINT(bugprone-macro-parentheses): it declares a variable */         \
             item##_index < (array)->len && ((item) = (array)->pdata[item##_index]);               \
             item##_index++)

/* values.c: reading settings. Each gives `fallback`, or 0, for one that is unset or wrong. */
#define import_fail(importer, place, ...)                                                          \
    (void)((importer)->error || slurm_failure(place, &(importer)->error, __VA_ARGS__))
/* Reports `cause`, if there is one, as a fault in the setting, and frees it. */
void import_blame(struct importer *importer, const struct slurm_setting *setting, GError *cause);
bool is_unlimited(const char *value);
/* Takes a suffix, as in `4K`. */
bool count_parse(const char *text, int64_t *count, GError **error);
int64_t import_count(struct importer *importer, const struct slurm_entry *entry, const char *keys,
                     int64_t fallback);
int64_t import_size_mib(struct importer *importer, const struct slurm_entry *entry,
                        const char *keys);
/* Without the stray commas that Slurm overlooks. */
const char *import_host_list(struct importer *importer, const char *written);
/* Rounded up to minutes, as Slurm does. */
int64_t import_duration(struct importer *importer, const struct slurm_entry *entry,
                        const char *keys, int64_t fallback_s);
bool is_switched_on(const struct slurm_entry *entry, const char *keys);
/* The names in a list, in lower case. `ALL` gives none. */
GPtrArray *import_lower_names(struct importer *importer, const struct slurm_entry *entry,
                              const char *keys);
/* A few lines can stand for a great deal. This counts it, and is false once it is too much. */
bool import_afford(struct importer *importer, const struct slurm_entry *entry, int64_t effort);
/* Both live as long as the import's result. */
const char *import_text(struct importer *importer, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *import_lower(struct importer *importer, const char *text);
/* Takes memory that g_free is to release with the importer. */
void *import_own(struct importer *importer, void *block);

/* yaml.c: writing. */
void put_line(struct importer *importer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void put_comment(struct importer *importer, int indent, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* An empty line, a comment and the key. */
void put_section(struct importer *importer, const char *key, const char *comment);
const char *yaml_name(struct importer *importer, const char *name);
const char *yaml_names(struct importer *importer, const GPtrArray *names);
const char *yaml_number(struct importer *importer, double number);
const char *yaml_size(struct importer *importer, int64_t size_mib);
/* Adds `key: value` to the inside of a `{...}`; yaml_add_names adds nothing for no names. */
void yaml_add(GString *map, const char *key, const char *value);
void yaml_add_names(struct importer *importer, GString *map, const char *key,
                    const GPtrArray *names);

/* omissions.c. `setting` is the text to show, or NULL for `Key=value`. */
struct slurm_omission *omit_as(struct importer *importer, const struct slurm_entry *entry,
                               const char *keys, const char *setting, const char *why);
#define omit(importer, entry, keys, why) omit_as(importer, entry, keys, NULL, why)
void omit_unused_settings(struct importer *importer);
void write_omissions(struct importer *importer);

/* The parts, in the order in which they are called. */
void gather_qos(struct importer *importer);
void gather_associations(struct importer *importer);
void write_nodes(struct importer *importer);
void write_licenses(struct importer *importer);
void gather_partitions(struct importer *importer);
void write_partitions(struct importer *importer);
void write_qos(struct importer *importer);
void write_accounts(struct importer *importer);
void write_limits(struct importer *importer);
void write_ordering(struct importer *importer);

/* What one part asks of another. */
int32_t qos_index(const struct importer *importer, const char *name);
const struct slurm_entry *qos_entry(const struct importer *importer, const char *name);
/* NULL if the entry has none. */
const struct caps *import_caps(struct importer *importer, const struct slurm_entry *entry);
void write_rates(struct importer *importer, const struct site_partition *partition);
void write_evicted_partitions(struct importer *importer, const struct site_partition *partition);
struct manner manner_of_partitions(struct importer *importer);
/* `entry` is the QOS's row of the table, or NULL; `manner` is that of the partitions. */
void add_preemption(struct importer *importer, const struct slurm_entry *entry,
                    struct manner manner, GString *qos);

/* Whether the partition factor is free to stand in for Slurm's tiers, and there are several. */
bool tiers_become_priorities(struct importer *importer);

static inline struct site_partition *partition_at(const struct importer *importer, guint index)
{
    return &g_array_index(importer->partitions, struct site_partition, index);
}
