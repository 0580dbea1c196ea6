/* What the parts of the policy loader share. Each section is a table of fields, and each field has
 * a function that reads one value into its place. */
#pragma once

#include "formats/policy/tree.h"
#include "formats/policy_file.h"

#include <stddef.h>

struct policy_source {
    struct tree *root;
    GPtrArray *inferred; /* struct tree: the inferred limits of all its files, removed ones too */
};

/* Adds those of one file to such a list. */
void note_inferred_limits(GPtrArray *rules, const struct tree *file);

/* A policy inside another document: a map, or the name of a preset or a file. Takes `value`. */
struct policy_source *policy_source_take(struct tree *value, name_list overrides, GError **error);
/* Where a path leads that was written at `request`, which may be NULL. Free with g_free. */
char *path_beside(const char *name, const struct tree *request);

/* An entry of `nodes` that names its own partitions, or shares those of an earlier node. */
struct joiner {
    int32_t first;
    int64_t node_count;
    name_list partitions;
    int32_t like; /* the earlier node's index, where there are no `partitions` */
};

struct reader {
    struct policy *policy;
    const struct policy_setting *setting;
    const struct tree *root;
    /* Known before any section is read, so that a reference is checked where it is written. */
    GHashTable *partition_names;
    GHashTable *qos_names;
    GHashTable *account_names; /* empty: any name will do */
    GArray *joiners;
    int64_t joined_count; /* of their nodes, over all partitions so far */
    GError **error;
};

#define reject(reader, value, ...) tree_failure(value, (reader)->error, __VA_ARGS__)
/* Passes on the result of a parser from src/base, adding the place to its error. */
bool located(struct reader *reader, const struct tree *value, bool ok);

typedef bool value_reader(struct reader *reader, const struct tree *value, void *target);

/* A table of fields ends with a zeroed one. */
struct field {
    const char *key;
    value_reader *read; /* NULL: the section reads it in some other way */
    size_t offset;      /* of the target; 0 also hands the function the whole struct */
};

/* Refuses keys that are not in the table, then reads the rest in the table's order. */
bool read_fields(struct reader *reader, const struct tree *map, const struct field *fields,
                 void *target);
/* The two halves of that. `known` ends in NULL. */
bool reject_unknown_key(struct reader *reader, const struct tree *place, name_list known);
bool read_known_fields(struct reader *reader, const struct tree *map, const struct field *fields,
                       void *target);

struct resource_key {
    struct resource_type type;
    const struct tree *value;
};

/* As read_fields, but a resource type's name is a key too. Returns a struct resource_key for each
 * such, for the caller to read and unref. */
GArray *read_fields_and_resources(struct reader *reader, const struct tree *map,
                                  const struct field *fields, void *target);
/* Reads each child of a map of names, or of a list, into a new array that the policy owns. */
void *read_entries(struct reader *reader, const struct tree *value, enum tree_kind kind,
                   size_t entry_size, value_reader *read_entry, int32_t *count);

bool expect_text(struct reader *reader, const struct tree *value);
/* A blank counts as an empty map or list. */
bool expect_kind(struct reader *reader, const struct tree *value, enum tree_kind kind);
bool expect_key(struct reader *reader, const struct tree *map, const char *key);
/* `name`, written at `place`, is fit to stand in a list with commas. */
bool expect_name(struct reader *reader, const struct tree *place, const char *name);
bool is_word(const struct tree *value, const char *word);
/* The index of the value among `words`, which end in NULL. */
bool read_choice(struct reader *reader, const struct tree *value, name_list words, int *index);
bool read_integer(struct reader *reader, const struct tree *value, int64_t min, int64_t max,
                  int64_t *number);
/* Refuses a map of entries in which following `key` from entry to entry leads in a circle. */
bool check_acyclic(struct reader *reader, const struct tree *entries, const char *key);

/* Values, by the type of their target. */
value_reader read_switch;                          /* bool */
value_reader read_count;                           /* int64_t, from 0 */
value_reader read_small_count;                     /* int32_t, from 0 */
value_reader read_number, read_amount;             /* double; an amount is from 0 */
value_reader read_percentage;                      /* double, from 0 to 1 */
value_reader read_duration, read_period;           /* int64_t; a period is above 0 */
value_reader read_size;                            /* int64_t MiB */
value_reader read_units;                           /* micro_units */
value_reader read_text, read_name, read_host_list; /* const char * */
value_reader read_account_name, read_default_qos;  /* const char * */
value_reader read_names, read_account_names;       /* name_list */
value_reader read_partition_names, read_qos_names; /* name_list */
value_reader read_selector;                        /* struct selector */

/* Sections, whose target is the policy. */
value_reader read_nodes, read_licenses, read_partitions, read_billing, read_accounts, read_qos;
value_reader read_default_accounts, read_outages;
value_reader read_limits, read_priority, read_fairshare, read_scheduling, read_reservations;
value_reader read_aliases;

/* A partition's `nodes`, with those that join it. The target is the partition. */
value_reader read_partition_nodes;

/* Both fill the hardware's slots, and add their types to the policy's table. */
bool read_node_resources(struct reader *reader, const struct tree *node, struct hardware *hardware);
void declare_found_gpus(struct policy *policy, struct hardware *hardware);

/* Narrows or drops each inferred limit for which the policy states a rule. */
bool yield_inferred_limits(struct reader *reader, const struct tree *value, struct policy *policy);
/* For each rule, the name that it has if it gives none: its place, or the next free number. */
GPtrArray *default_limit_names(const struct tree *rules);
/* Before `top` is laid over `base`: takes the inherited limits that it keeps into its own list. */
bool inherit_limits(struct tree *base, struct tree *top, GError **error);

/* Gives the policy this one node and no other. */
void use_single_node(struct policy *policy, const struct node *node);
/* Replaces the nodes by one pool, and adapts what named them. */
void use_flat_pool(struct policy *policy, int32_t cpus);
