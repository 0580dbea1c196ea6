/* What the parts of the import share. The first error is kept, and after it every function here
 * does nothing harmful, so the parts go on without checking. */
#pragma once

#include "formats/slurm/import.h"

#define QOS_KEYS "QOS,QosLevel"
#define WHY_NO_MEMORY_PER_CPU "mete gives a job no more CPUs for the memory that it asks for"
#define WHY_NO_LOWER_BOUND "mete's only lower bound is a partition's `min_cpus`"
#define BILLING_WEIGHTS_KEY "TRESBillingWeights"
#define DEFAULT_QOS_KEYS "DefaultQOS,DefQOS,Def QOS"

/* A generic resource, one type of it, or a licence. */
struct site_resource {
    const char *name;                   /* as a key of `rates` and `limits` */
    const struct site_resource *family; /* its own, if it has no type */
    bool is_size;
    int64_t licenses; /* how many there are of a licence */
};

/* A kind of cap. */
struct slot {
    enum limit_scope scope;
    enum measure measure;
    const struct site_resource *resource; /* for MEASURE_RESOURCE */
};

struct site_cap {
    struct slot slot;
    double value;    /* a size is in MiB */
    const char *key; /* Slurm's name for it; NULL ends a list of these */
};

/* What each node of one line has. */
struct stock {
    int64_t cpus;
    int64_t memory_mib;
    struct {
        const struct site_resource *resource;
        int64_t count; /* a size is in bytes */
    } items[RESOURCE_SLOTS];
    int item_count;
};

struct site_node {
    const char *name;
    const struct slurm_entry *entry;
    const struct stock *stock;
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
    const struct site_cap *caps; /* or NULL */
    const char *budget;          /* in service units, or NULL */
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
    GHashTable *resources; /* by the name of the TRES, in lower case */
    GArray *slots;         /* of all caps so far */
    bool has_budgets;
    bool time_limits_yield; /* some QOS may pass a partition's MaxTime */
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
/* A number with any of Slurm's suffixes, as in `1.50K` or `10G`. */
bool tres_count_parse(const char *text, double *count, GError **error);
struct tres_item {
    const char *name;
    const char *amount;
    int sign; /* of `cpu+=4` or `cpu-=4`; otherwise 0 */
};
/* Takes `cpu=4` apart. The amount is borrowed from the text. */
struct tres_item tres_item_of(struct importer *importer, const char *text);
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
void omit_unused_of(struct importer *importer, const struct slurm_entry *entry);
void omit_unused_settings(struct importer *importer);
void write_omissions(struct importer *importer);

typedef void import_step(struct importer *importer);
/* `steps` ends in NULL. */
struct slurm_import *import_by_steps(const struct slurm_site *site, import_step *const *steps,
                                     GError **error);

/* The parts, in the order in which they are called. */
void gather_qos(struct importer *importer);
void write_nodes(struct importer *importer);
void write_licenses(struct importer *importer);
void gather_partitions(struct importer *importer);
void gather_associations(struct importer *importer);
void gather_budgets(struct importer *importer);
void write_partitions(struct importer *importer);
void write_qos(struct importer *importer);
void write_accounts(struct importer *importer);
void write_limits(struct importer *importer);
void write_ordering(struct importer *importer);
void write_reservations(struct importer *importer);

/* What one part asks of another. */
int32_t qos_index(const struct importer *importer, const char *name);
const struct slurm_entry *qos_entry(const struct importer *importer, const char *name);
/* The names of the QOS that have the flag. */
GPtrArray *qos_with_flag(const struct importer *importer, const char *flag);
/* NULL if the entry has none. */
const struct site_cap *import_caps(struct importer *importer, const struct slurm_entry *entry);
/* `caps` may be NULL. */
const struct site_cap *cap_in(const struct site_cap *caps, struct slot slot);
/* Which resources are sizes must be known before any node is written. */
void gather_sizes(struct importer *importer);
/* Fills in the stock's items, and adds their keys to `map`. */
void add_node_resources(struct importer *importer, const struct slurm_entry *entry,
                        struct stock *stock, GString *map);
/* From a TRES such as `gres/gpu:a100` or `license/matlab`; NULL if the policy has none such. */
const struct site_resource *resource_of_tres(struct importer *importer, const char *tres);
/* Whether it is a generic resource that no job can get, as no node has it. */
bool is_on_no_node(struct importer *importer, const char *tres);
/* How much of what the slot measures there is on these nodes, or with NULL on all. */
double total_of(struct importer *importer, struct slot slot, const struct bitset *nodes);
const char *features_key(const struct slurm_entry *node);
bool counts_memory(const struct importer *importer);
enum combine combine_of(const struct importer *importer);
/* Whether a job's billing is its CPUs in every partition. */
bool bills_only_cpus(struct importer *importer);
/* `names` are those of the limits so far. The first begins the section. */
const char *unique_limit_name(struct importer *importer, GHashTable *names, const char *wanted);
void write_partition_limits(struct importer *importer, GHashTable *names,
                            const struct site_partition *partition);
/* Of a partition, or of a reservation. */
struct site_partition nodes_of_entry(struct importer *importer, const struct slurm_entry *entry);
void write_payment(struct importer *importer);
void write_budget(struct importer *importer, const struct association *account);
/* Leaves out of the list the accounts that the policy lacks. */
void drop_unknown_accounts(struct importer *importer, const struct slurm_entry *entry,
                           const char *key, GPtrArray *accounts);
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
