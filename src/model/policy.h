/* A policy as plain data; docs/policy.md says what each field means. Parts name each other by name.
 * Whoever builds a policy checks that those names exist. It never changes once an engine has it. */
#pragma once

#include "base/bitset.h"
#include "base/duration.h"
#include "model/resource.h"
#include "model/units.h"

#define NODE_MEMORY_MAX_MIB (INT32_MAX / 2)
#define NODE_CPUS_MAX (INT32_MAX / 2)
#define NODE_WEIGHT_DEFAULT 1
#define SHARES_PARENT (-1.0)
#define BOOKINGS_ALL INT32_MAX
#define NO_MAXIMUM INT64_MAX
/* As a reservation's `weekdays`. */
#define EVERY_DAY 0x7f
#define MONDAY_TO_FRIDAY 0x1f
#define WEEKEND 0x60

/* A list of names that ends in NULL; NULL itself is a list that was not given. */
typedef const char *const *name_list;

/* One entry of `nodes`: machines that are all alike. */
struct hardware {
    int32_t cores;
    int32_t threads_per_core;
    int32_t memory_mib; /* 0: not stated, so memory never blocks a job here */
    struct resource_slot slots[RESOURCE_SLOTS]; /* GPUs first, in their devices' order */
    name_list features;
    double cost;
    int64_t weight; /* lighter nodes are used first */
};

struct node {
    const char *name;
    const struct hardware *hardware;
};

/* `allow`, `require`, `where`, `except` and `operators`. An account stands for its subtree, and a
 * routing partition for every partition that it leads to. */
struct selector {
    name_list users;
    name_list groups;
    name_list accounts;
    name_list partitions;
    name_list qos;
};

struct rates {
    double cpu;
    double memory_gib;
    double gpu;
    double node;
};

/* For each item, or each GiB of a size. A type's own rate goes before its family's. */
struct resource_rate {
    int32_t resource;
    double rate;
};

enum payment {
    PAYMENT_NONE,
    PAYMENT_PREPAID,
    PAYMENT_POSTPAID,
};

struct partition {
    const char *name;
    /* A routing partition holds no jobs. Beside `route` it may have only the sizes, times, access
     * lists and default_qos, which apply on the way through. */
    name_list route;
    const char *nodes;      /* a host list; NULL: all */
    int64_t default_time_s; /* 0: none */
    int64_t max_time_s;     /* TIME_NEVER: none */
    int64_t min_cpus;
    int64_t max_cpus;                   /* NO_MAXIMUM: none */
    int64_t default_memory_per_cpu_mib; /* 0: the CPUs' share of the node's memory */
    bool whole_nodes;
    double priority;
    const char *default_qos;
    struct selector allow;
    struct selector require;
    name_list preempts;
    bool has_rates; /* the policy states them */
    bool rates_from_cost;
    struct rates rates;
    const struct resource_rate *resource_rates;
    int32_t resource_rate_count;
    enum payment payment;
    double charge_factor;
    const char *charge_to;
};

struct product {
    const char *name;
    micro_units units;
    int64_t valid_for_s; /* TIME_NEVER: for good */
    const char *from;    /* the paying pool; NULL: the units are created */
};

enum combine {
    COMBINE_SUM,
    COMBINE_MAX,
    COMBINE_MAX_PLUS_RESOURCES, /* the largest of CPUs, memory and nodes; the rest on top */
};

struct billing_rules {
    enum combine combine;
    const char *currency;  /* NULL: there is no price */
    double money_per_unit; /* price.amount / price.per */
    struct product *products;
    int32_t product_count;
};

struct member {
    const char *user;
    double shares; /* or SHARES_PARENT */
};

struct account {
    const char *name;
    const char *parent; /* NULL: under the root */
    double shares;      /* or SHARES_PARENT */
    struct member *members;
    int32_t member_count;
    const char **sorted_users; /* their names; policy_index sets it where it is NULL */
    bool open_to_all;          /* users: "*" */
    name_list groups;
    double user_shares; /* of those who join by group or "*"; or SHARES_PARENT */
    name_list coordinators;
    const char *default_qos;
    micro_units opening_balance;
    micro_units credit_limit;
};

enum qos_flag {
    QOS_RUN_NOW = 1 << 0,
    QOS_NEXT_TO_RUN = 1 << 1,
    QOS_NO_BACKFILL = 1 << 2,
    QOS_NO_BOOKING = 1 << 3,
    QOS_RESERVED_ONLY = 1 << 4,
};

/* Every condition that is given must hold. */
struct qos_auto {
    bool given;
    int64_t min_cpus;
    int64_t max_cpus; /* NO_MAXIMUM: none */
    name_list partitions;
    bool negative_balance;
};

struct qos {
    const char *name;
    double priority;
    double boost;
    double usage_factor;
    double charge_factor;
    struct selector allow;
    struct qos_auto automatic;
    unsigned flags;
    name_list preempts;
    bool cancel_on_preempt;
    int64_t grace_s;
};

enum limit_scope {
    PER_JOB,
    PER_USER,
    PER_ACCOUNT,
    PER_ALL,
    PER_JOB_NODE, /* what one job has on any one node */
};

/* What a limit can cap. Memory is in MiB and time in seconds. */
enum measure {
    MEASURE_CPUS,
    MEASURE_GPUS,
    MEASURE_MEMORY,
    MEASURE_NODES,
    MEASURE_BILLING,
    MEASURE_RUNNING_JOBS,
    MEASURE_QUEUED_JOBS, /* waiting jobs; one more is refused. Never soft. */
    MEASURE_TIME,        /* each job's time limit, whatever the scope */
    MEASURE_RESOURCE,    /* the limit's `resource` */
    MEASURE_COUNT,
};

struct cap {
    bool given;
    double max;
    bool elastic; /* CPUs, and items on nodes; never per job */
    double min;
    double goal;
    double keep_idle_fraction; /* `keep_idle: 10%` is 0.1 */
    double keep_idle_count;    /* `keep_idle: 16` */
};

/* It caps at most one resource type. A rule that caps more is kept as several in a row. */
struct limit {
    const char *name; /* unique to the rule; the loader names one that has none `limit-N` */
    enum limit_scope per;
    struct selector where;  /* every list must match */
    struct selector except; /* any one list exempts */
    struct cap caps[MEASURE_COUNT];
    struct resource_type resource;
    bool soft;
};

enum factor {
    FACTOR_FAIRSHARE,
    FACTOR_AGE,
    FACTOR_QOS,
    FACTOR_PARTITION,
    FACTOR_SIZE,
    FACTOR_EXPANSION,
    FACTOR_URGENCY,
    FACTOR_USAGE,
    FACTOR_COUNT,
};

/* A job is overdue when it has waited this share of the longest recent wait, within bounds. */
struct overdue_rule {
    double share;
    int64_t min_s;
    int64_t max_s;
    bool only_first_in_line; /* of each user's eligible jobs, only the oldest can be */
};

struct priority_rules {
    double weights[FACTOR_COUNT]; /* age, and those from expansion on, are never negative */
    int64_t max_age_s;
    struct overdue_rule overdue;
    int32_t scout_from; /* so many like jobs that wait, with none running, get a scout; 0: never */
};

struct fairshare_rules {
    bool classic;
    bool gpus_as_cpus;   /* in usage, where a partition states no rates */
    int64_t half_life_s; /* 0: no decay */
    int64_t window_s;    /* 0: nothing is forgotten */
    int64_t every_s;     /* at least 1 */
};

enum backfill {
    BACKFILL_PRIORITY,
    BACKFILL_SHORTEST_FIRST,
    BACKFILL_NONE,
};

enum estimates {
    ESTIMATES_REQUESTED,
    ESTIMATES_PREDICTED,
    ESTIMATES_EXACT,
};

struct booking_pool {
    name_list qos;
    int32_t bookings;
};

/* An overdue job may be put off by the lesser of two shares, within bounds. */
struct slack_rule {
    double of_limit;
    double of_spare_wait; /* 0: that sets no bound */
    int64_t min_s;
    int64_t max_s;   /* 0: there is no slack */
    int64_t brief_s; /* jobs that may well end so soon pass whatever their limit; 0: none do */
};

struct scheduling_rules {
    enum backfill backfill;
    int32_t bookings;
    int32_t catch_up_bookings; /* so many count as one, for overdue jobs and those who are behind */
    struct booking_pool *pools;
    int32_t pool_count;
    bool keep_bookings;
    enum estimates estimates;
    struct slack_rule slack;
};

struct reservation {
    const char *name;
    /* A one-off lasts from start_s to end_s. A standing one has the occurrences that begin in that
     * season. TIME_NONE and TIME_NEVER leave an end open. */
    int64_t start_s;
    int64_t end_s;
    uint8_t weekdays;      /* bit 0 is Monday; 0: a one-off */
    int32_t from_clock_s;  /* seconds on the clock's face */
    int32_t until_clock_s; /* not after from_clock_s: on the next day */
    int64_t cpus;          /* a count; 0: it holds `nodes` */
    const char *nodes;     /* a host list; NULL: all */
    struct selector allow; /* nobody, if no list is given */
    const char *charge_idle_to;
};

/* Nodes that were not there for a while. Only replays and analyses look at it. */
struct outage {
    int64_t start_s;
    int64_t end_s;
    int64_t cpus;      /* a count; 0: it takes `nodes` */
    const char *nodes; /* a host list, which may name nodes that have gone; NULL: all */
    bool is_planned;   /* no job started whose time limit reached into it */
};

/* How jobs run on the scheduler's own machine. A replay has no use for it. */
struct local_rules {
    name_list exclude_gpus; /* by number or UUID */
    int64_t grace_s;        /* between SIGTERM and SIGKILL, at a time limit or a cancellation */
};

enum alias_kind {
    ALIAS_PARTITION,
    ALIAS_QOS,
    ALIAS_ACCOUNT,
    ALIAS_GPU_TYPE,
    ALIAS_KINDS,
};

/* What stands in for names that the policy does not have. */
struct alias {
    const char *pattern; /* a name, or the beginning of one and `*` */
    const char *name;    /* NULL: as if the job had named none */
};

struct aliases {
    struct alias *all;
    int32_t count;
};

typedef struct policy {
    GTimeZone *zone; /* owned */
    struct node *nodes;
    int32_t node_count;
    struct resource_type *resource_types;
    int32_t resource_type_count;
    const struct resource_type *licenses; /* the stretch of that table that is PER_CLUSTER */
    int32_t license_count;
    struct partition *partitions; /* at least one */
    int32_t partition_count;
    int32_t default_partition;
    struct billing_rules billing;
    struct account *accounts; /* none: any name is accepted */
    int32_t account_count;
    struct selector operators;
    struct qos *qos; /* in the file's order; one is `normal` */
    int32_t qos_count;
    struct limit *limits;
    int32_t limit_count;
    struct priority_rules priority;
    struct fairshare_rules fairshare;
    struct scheduling_rules scheduling;
    struct reservation *reservations;
    int32_t reservation_count;
    struct outage *outages;
    int32_t outage_count;
    struct local_rules local;
    struct aliases aliases[ALIAS_KINDS];
    bool live; /* it is for real jobs, not for a replay */

    GPtrArray *blocks;
    GArray *resource_table;
    GHashTable *resources_by_name[PER_CLUSTER + 1]; /* to the row plus 1 */
    struct policy_index *index;
    GHashTable *default_accounts; /* from a user's name to a struct account */
} Policy;

/* The defaults: UTC, no nodes, partition `main` and QOS `normal`. */
struct policy *policy_new(void);
struct policy *policy_ref(struct policy *policy);
void policy_unref(struct policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_unref)

/* Zeroed memory and strings that live as long as the policy. */
void *policy_alloc(struct policy *policy, size_t count, size_t size);
const char *policy_keep(struct policy *policy, const char *text);
/* Makes its lists searchable. Call it after changing one, before the next search. */
void policy_index(struct policy *policy);

/* The row of this name, which is added if it is new, as is its family. Licences must be added one
 * after another. Rows move when the table grows. */
int32_t policy_add_resource(struct policy *policy, const struct resource_type *type);
/* Gives a new policy the same table as another. */
void policy_copy_resources(struct policy *policy, const struct policy *source);

/* Entries with every default filled in. `name` is borrowed. */
struct partition partition_default(const char *name);
struct qos qos_default(const char *name);
struct account account_default(const char *name);

/* NULL, or -1, where there is no such name. */
const struct partition *policy_partition(const struct policy *policy, const char *name);
const struct qos *policy_qos(const struct policy *policy, const char *name);
const struct account *policy_account(const struct policy *policy, const char *name);
int32_t policy_node_index(const struct policy *policy, const char *name);
int32_t policy_license_index(const struct policy *policy, const char *name);
const struct resource_type *policy_resource(const struct policy *policy, enum resource_scope scope,
                                            const char *name);

/* The nodes of a host list (NULL: all). An unknown name is an error. Free with g_free. */
struct bitset *policy_node_set(const struct policy *policy, const char *list, GError **error);
/* The same, leaving out names that the policy does not have. */
struct bitset *policy_known_nodes(const struct policy *policy, const char *list);
/* The reverse. */
void policy_append_host_list(const struct policy *policy, const struct bitset *nodes,
                             GString *list);
int64_t policy_cpu_count(const struct policy *policy);
int64_t policy_cpus_of(const struct policy *policy, const struct bitset *nodes);

int32_t hardware_cpus(const struct hardware *hardware);
int32_t hardware_gpus(const struct hardware *hardware);
struct resources hardware_resources(const struct hardware *hardware);
/* For `rates: from_cost`. */
struct rates hardware_cost_rates(const struct hardware *hardware);

/* A bit for each slot that has this type, or any type of this family. */
static inline unsigned hardware_slots_of(const struct hardware *hardware, int32_t resource)
{
    unsigned slots = 0;
    for (int slot = 0; slot < RESOURCE_SLOTS && hardware->slots[slot].count > 0; slot++)
        if (hardware->slots[slot].resource == resource || hardware->slots[slot].family == resource)
            slots |= 1U << slot;
    return slots;
}

/* How much of a type or family there is in a part of such a node. */
static inline int64_t hardware_count_in(const struct hardware *hardware, int32_t resource,
                                        const struct resources *part)
{
    return count_in_slots(part, hardware_slots_of(hardware, resource));
}

bool name_list_has(name_list names, const char *name);

/* The spellings in the policy file. */
const char *measure_name(enum measure measure);
const char *limit_measure_name(const struct limit *limit, enum measure measure);
const char *factor_name(enum factor factor);
const char *limit_scope_name(enum limit_scope scope);
const char *combine_name(enum combine combine);
const char *payment_name(enum payment payment);
