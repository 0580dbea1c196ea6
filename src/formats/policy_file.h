/* Policy files: YAML with `extends` and overrides, checked and turned into a struct policy.
 * Every error names the file and line, or the --set option, that caused it. */
#pragma once

#include "model/policy.h"

#define DEFAULT_POLICY "fair"
#define POLICY_TEXT_MAX_MIB 64
#define POLICY_OUTAGES_MAX 100000

/* A policy's text with everything that it extends, and the overrides, merged in. */
typedef struct policy_source PolicySource;

/* `name` is a preset or a path. `overrides` (which may be NULL) are KEY=VALUE, as for --set. */
struct policy_source *policy_source_load(const char *name, name_list overrides, GError **error);
/* The same from text. Messages call it `label`, and a relative `extends` starts beside that. */
struct policy_source *policy_source_parse(const char *text, const char *label, name_list overrides,
                                          GError **error);
void policy_source_free(struct policy_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PolicySource, policy_source_free)

/* Replaces `nodes` by those of the policy `name`. A partition gets the nodes that it has there, or
 * all if it is not there. */
bool policy_source_swap_machine(struct policy_source *source, const char *name, GError **error);

/* YAML that means the same and needs no other file. Free with g_free. */
char *policy_source_text(const struct policy_source *source);
/* The same with only these sections, or with all others. More sections may be appended to it. */
char *policy_source_sections(const struct policy_source *source, name_list keys, bool wanted);
bool policy_source_gives(const struct policy_source *source, const char *key);
bool policy_source_has_nodes(const struct policy_source *source);
/* Whether the name stands for a preset rather than a path. */
bool policy_is_preset(const char *name);

/* How the name of a limit begins that calibration has found. */
#define INFERRED_LIMIT_PREFIX "inferred-"
/* Whether a stated rule takes the place of an inferred cap. With `is_below_stated` that cap was
 * found, in one partition or QOS, beside a rule of its kind on all jobs. */
bool limit_replaces(const struct limit *stated, const struct limit *inferred, enum measure measure,
                    bool is_below_stated);
/* Whether any of its files has an inferred cap of this kind on these jobs, or one of this name,
 * even if a later file or an override has taken that out. */
bool policy_source_knows_inferred(const struct policy_source *source, const struct limit *cap,
                                  enum measure measure);
bool policy_source_names_inferred(const struct policy_source *source, const char *name);
/* For a source that was made from the other's text, which does not tell what was taken out. */
void policy_source_share_inferred(struct policy_source *source, const struct policy_source *origin);

/* Whether nodes can have a resource of this name, which has no type. */
bool policy_can_name_resource(const char *family);

/* The account of a cluster's users who belong to no other. */
#define UNDERLAY_OTHERS "slurm-root"

/* Fills in what the policy leaves unsaid from `cluster`, a policy's text that tells of a running
 * cluster: its `nodes` if the policy has none, and in other sections each entry and each key of an
 * entry. `cluster` may be NULL. */
bool policy_source_underlay(struct policy_source *source, const char *cluster, GError **error);

/* What the caller knows and the file may not. All of it may be left zero. */
struct policy_setting {
    /* The one node of a policy without `nodes`; it is copied. If there is none either, the policy
     * has no nodes, host lists go unchecked, and it is not fit for an engine. */
    const struct node *default_node;
    /* Above 0: one node of so many CPUs stands in for `nodes`, and every partition covers it. */
    int32_t pool_cpus;
    GTimeZone *default_zone; /* NULL: the system's */
    bool live;               /* refuse what only a replay can do */
};

/* `setting` may be NULL. Returns a new reference, or NULL. */
struct policy *policy_build(const struct policy_source *source,
                            const struct policy_setting *setting, GError **error);

/* Both steps at once, from text and with no overrides. */
struct policy *policy_from_text(const char *text, const struct policy_setting *setting,
                                GError **error);
