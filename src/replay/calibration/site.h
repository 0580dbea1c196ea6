/* What a history tells of its site beyond the policy, and any policy with that filled in. */
#pragma once

#include "formats/json.h"
#include "replay/adjustments.h"
#include "replay/variation.h"

/* Nodes that are alike. */
struct found_nodes {
    const char *names; /* a host list */
    int32_t count;
    int32_t cores;
    int32_t memory_mib; /* 0: not known */
    int32_t gpus;
    const char *gpu_type;
    const char *features; /* `a,b`, or NULL */
};

/* A partition or a QOS. */
struct found_name {
    const char *name;
    int64_t jobs;
};

/* A part of the cluster whose nodes are in the same partitions. */
struct found_part {
    const char *partitions; /* `a,b` */
    const char *nodes;      /* a host list; NULL where only its size is known */
    int64_t cpus;
};

struct found_cap {
    const char *name;
    enum limit_scope per;
    enum measure measure;
    int64_t most;
    const char *partition; /* these three narrow it, if not NULL */
    const char *qos;
    const char *subjects; /* `a,b` */
    int64_t jobs;         /* that had room, and waited while it was reached */
    bool is_below_stated; /* today's policy has one of its kind on all jobs */
};

struct found_outage {
    struct outage outage;
    int64_t lost_cpus;  /* for a cluster that lacks its nodes; 0: all */
    int64_t jobs;       /* that had room but for it; 0 if it was not inferred */
    const char *source; /* who told of it, or NULL */
    bool is_stated;     /* by the policy that the site was inferred under */
};

struct found_reservation {
    const char *name;
    struct found_outage extent;
    const char *users; /* `a,b`, or NULL */
};

typedef struct site {
    GStringChunk *texts;
    int64_t pool_cpus;   /* of a flat pool, or of the nodes found */
    int64_t stated_cpus; /* the size for which those nodes stand, or 0 */
    bool is_size_inferred;
    bool has_own_partitions; /* they are inferred, and not those of the policy at the time */
    bool accounts_are_users;
    GArray *nodes;
    GArray *partitions;
    GArray *qos;
    GArray *parts; /* empty if all partitions share all nodes */
    GArray *caps;
    GArray *outages;
    GArray *reservations;
    struct adjustments adjustments;
} Site;

/* With the partitions and QOS that the workload's jobs name. */
struct site *site_new(const struct workload *workload);
void site_free(struct site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

const char *site_keep(struct site *site, const char *text);
/* The same for a list of names, as a host list. */
const char *site_keep_hosts(struct site *site, const GPtrArray *names);
bool site_has_partition(const struct site *site, const char *name);
/* Whether the policy has had this cap in a learnt file, and so has kept, changed or removed it. */
bool site_cap_is_known(const struct found_cap *cap, const struct policy_source *source);
/* Whether a rule of a policy takes the cap's place. */
bool site_cap_is_replaced(const struct site *site, const struct found_cap *cap,
                          const struct limit *stated);
/* Whether it can be written in a policy. */
bool site_can_name(const char *name);

/* docs/calibration.md has the keys. A new reference. */
json_t *site_to_json(const struct site *site);

// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot have any
#define array_foreach(type, item, array)                                                           \
    for (type *item = (type *)(array)->data, *item##_end = item ? item + (array)->len : NULL;      \
         item != item##_end; item++)
// NOLINTEND(bugprone-macro-parentheses)
