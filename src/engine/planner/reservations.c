#include "engine/planner/reservations.h"

#include "base/calendar.h"
#include "base/hash.h"

#include <string.h>

/* Calendars repeat, so a longer look ahead would find nothing new. */
#define LONGEST_LOOK_S (5 * YEAR_S)
/* So few are asked more quickly than a day's phases are worked out. */
#define FEW_RESERVATIONS 8
#define RESERVATIONS_PER_BLOCK 32

static void access_class_free(void *data)
{
    struct access_class *access_class = data;
    profile_release(&access_class->use);
    profile_release(&access_class->confined_use);
    g_free(access_class->allowed);
    g_free(access_class);
}

static struct reserved reserved_new(const struct cluster *cluster, const struct reservation *rule)
{
    struct reserved reserved = {rule, NULL, MIN(rule->cpus, cluster->cpus),
                                occurrences_new(rule, cluster->policy->zone), g_ptr_array_new()};
    if (rule->cpus > 0)
        return reserved;
    reserved.node_types = cluster_node_types_named(cluster, rule->nodes);
    bitset_foreach (index, reserved.node_types) {
        const struct node_type *node_type = &cluster->node_types[index];
        reserved.cpus += (int64_t)node_type->node_count * hardware_cpus(node_type->hardware);
    }
    return reserved;
}

static void index_allowed(struct reservations *reservations, int32_t index)
{
    struct selector others = reservations->all[index].rule->allow;
    for (name_list name = g_steal_pointer(&others.accounts); name && *name; name++) {
        if (!g_hash_table_contains(reservations->by_account, *name))
            g_hash_table_insert(reservations->by_account, (char *)*name,
                                bitset_new(reservations->count));
        bitset_put(g_hash_table_lookup(reservations->by_account, *name), index, true);
    }
    bitset_put(reservations->by_others, index, selector_is_given(&others));
}

static int compare_seasons(const void *left, const void *right)
{
    int64_t a_s = (*(struct reserved *const *)left)->rule->start_s;
    int64_t b_s = (*(struct reserved *const *)right)->rule->start_s;
    return (a_s > b_s) - (a_s < b_s);
}

static void index_seasons(struct reservations *reservations)
{
    GPtrArray *sorted = reservations->by_season = g_ptr_array_sized_new(reservations->count);
    for (int32_t i = 0; i < reservations->count; i++)
        if (reservations->all[i].node_types)
            g_ptr_array_add(sorted, &reservations->all[i]);
    g_ptr_array_sort(sorted, compare_seasons);
    reservations->block_ends_s = g_new0(int64_t, sorted->len / RESERVATIONS_PER_BLOCK + 1);
    for (guint i = 0; i < sorted->len; i++) {
        int64_t *end_s = &reservations->block_ends_s[i / RESERVATIONS_PER_BLOCK];
        *end_s = MAX(*end_s, ((struct reserved *)sorted->pdata[i])->rule->end_s + UPSET_S);
    }
}

struct reservations *reservations_new(const struct cluster *cluster, const GPtrArray *rules)
{
    struct reservations *reservations = g_new0(struct reservations, 1);
    reservations->cluster = cluster;
    reservations->count = (int32_t)rules->len;
    reservations->all = g_new(struct reserved, rules->len);
    reservations->access_classes = g_ptr_array_new_with_free_func(access_class_free);
    reservations->use = profile_new((struct resources){0});
    reservations->by_account = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    reservations->by_others = bitset_new(reservations->count);
    reservations->charging = bitset_new(reservations->count);
    for (guint i = 0; i < rules->len; i++) {
        reservations->all[i] = reserved_new(cluster, rules->pdata[i]);
        index_allowed(reservations, (int32_t)i);
        bitset_put(reservations->charging, (int32_t)i, reservations->all[i].rule->charge_idle_to);
        reservations->has_counts |= !reservations->all[i].node_types;
        int64_t period_s = occurrences_period_s(&reservations->all[i].occurrences);
        reservations->period_s = MAX(reservations->period_s, period_s);
    }
    index_seasons(reservations);
    if (reservations->has_counts)
        reservations->answers = g_new0(struct count_answer, COUNT_ANSWERS_KEPT);
    return reservations;
}

void reservations_free(struct reservations *reservations)
{
    for (int32_t i = 0; i < reservations->count; i++) {
        occurrences_release(&reservations->all[i].occurrences);
        g_free(reservations->all[i].node_types);
        g_ptr_array_unref(reservations->all[i].access_classes);
    }
    g_ptr_array_unref(reservations->access_classes);
    phases_release(&reservations->phases);
    g_free(reservations->involved);
    g_hash_table_unref(reservations->by_account);
    g_free(reservations->by_others);
    g_ptr_array_unref(reservations->by_season);
    g_free(reservations->block_ends_s);
    g_free(reservations->charging);
    g_free(reservations->answers);
    profile_release(&reservations->use);
    g_free(reservations->all);
    g_free(reservations);
}

struct reserved *reservations_find(const struct reservations *reservations, const char *name)
{
    for (int32_t i = 0; i < reservations->count; i++)
        if (strcmp(reservations->all[i].rule->name, name) == 0)
            return &reservations->all[i];
    return NULL;
}

struct reserved *reservations_next_on_nodes(const struct reservations *reservations, int64_t time_s,
                                            guint *cursor)
{
    const GPtrArray *sorted = reservations->by_season;
    while (*cursor < sorted->len &&
           reservations->block_ends_s[*cursor / RESERVATIONS_PER_BLOCK] <= time_s)
        *cursor += RESERVATIONS_PER_BLOCK;
    return *cursor < sorted->len ? sorted->pdata[(*cursor)++] : NULL;
}

static void add_access_class(struct reservations *reservations, struct access_class *access_class,
                             guint place)
{
    GPtrArray *all = reservations->access_classes;
    g_ptr_array_insert(all, (gint)place, access_class);
    for (guint i = place; i < all->len; i++)
        ((struct access_class *)all->pdata[i])->index = i;
    bitset_foreach (index, access_class->allowed)
        g_ptr_array_add(reservations->all[index].access_classes, access_class);
    g_free(reservations->involved);
    reservations->involved = bitset_new((int32_t)all->len);
}

static struct bitset *those_that_allow(const struct reservations *reservations,
                                       const struct identity *who)
{
    const struct policy *policy = reservations->cluster->policy;
    struct bitset *allowed = bitset_new(reservations->count);
    bitset_foreach (i, reservations->by_others)
        bitset_put(allowed, i,
                   selector_matches_any(policy, &reservations->all[i].rule->allow, who));
    for (const char *name = who->account; name;) {
        const struct bitset *naming = g_hash_table_lookup(reservations->by_account, name);
        if (naming)
            bitset_add_all(allowed, naming);
        const struct account *account = policy_account(policy, name);
        name = account ? account->parent : NULL;
    }
    return allowed;
}

struct access_class *reservations_access_class(struct reservations *reservations,
                                               const struct identity *who, bool inside_only)
{
    if (reservations->count == 0)
        return NULL;
    g_autofree struct bitset *allowed = those_that_allow(reservations, who);

    /* Kept with the fewest reservations first: those with a choice are counted last. */
    guint place = 0;
    int32_t choices = bitset_count(allowed, 0, allowed->size);
    for (guint i = 0; i < reservations->access_classes->len; i++) {
        struct access_class *known = reservations->access_classes->pdata[i];
        int order = known->allowed_count - choices;
        order = order ? order : bitset_compare(known->allowed, allowed);
        order = order ? order : inside_only - known->inside_only;
        if (order == 0)
            return known;
        place += order < 0;
    }
    struct access_class *access_class = g_new0(struct access_class, 1);
    access_class->allowed = g_steal_pointer(&allowed);
    access_class->allowed_count = choices;
    access_class->inside_only = inside_only;
    access_class->use = profile_new((struct resources){0});
    access_class->confined_use = profile_new((struct resources){0});
    add_access_class(reservations, access_class, place);
    return access_class;
}

bool reservation_allows(const struct reservations *reservations, const struct reserved *reserved,
                        const struct access_class *access_class)
{
    return bitset_has(access_class->allowed, (int32_t)(reserved - reservations->all));
}

void reservations_add_use(struct reservations *reservations, struct access_class *access_class,
                          int64_t cpus, int64_t from_s, int64_t until_s, bool is_confined, int sign)
{
    if (!reservations->has_counts)
        return;
    reservations->use_version++;
    const struct resources amount = {(int32_t)cpus};
    profile_add(&reservations->use, from_s, until_s, &amount, sign);
    profile_add(&access_class->use, from_s, until_s, &amount, sign);
    if (is_confined)
        profile_add(&access_class->confined_use, from_s, until_s, &amount, sign);
}

/* Whether the job would lie wholly inside this reservation. Lowers *changes_s to the first later
 * start with another answer. */
static bool encloses(struct reservations *reservations, struct reserved *reserved,
                     const struct reservation_access *job, int64_t start_s, int64_t *changes_s)
{
    if (!reservation_allows(reservations, reserved, job->access_class) ||
        (job->named && job->named != reserved))
        return false;
    struct span span = occurrence_after(&reserved->occurrences, start_s);
    bool inside = span.start_s <= start_s && start_s + job->limit_s <= span.end_s;
    int64_t next_try_s = span_next_edge_s(span, start_s);
    *changes_s = MIN(*changes_s, inside ? span.end_s - job->limit_s + 1 : next_try_s);
    return inside;
}

enum enclosure {
    INSIDE_COUNT = 1 << 0,
    INSIDE_NODES = 1 << 1,
};

/* Adds the node types of the enclosing node reservations to `node_types`, if that is not NULL. */
static unsigned find_enclosure(struct reservations *reservations,
                               const struct reservation_access *job, int64_t start_s,
                               struct bitset *node_types, int64_t *changes_s)
{
    unsigned enclosure = 0;
    for (int32_t i = 0; i < reservations->count; i++) {
        struct reserved *reserved = &reservations->all[i];
        if (!encloses(reservations, reserved, job, start_s, changes_s))
            continue;
        enclosure |= reserved->node_types ? INSIDE_NODES : INSIDE_COUNT;
        if (node_types && reserved->node_types)
            bitset_add_all(node_types, reserved->node_types);
    }
    return enclosure;
}

int64_t reservations_narrow(struct reservations *reservations, const struct reservation_access *job,
                            int64_t start_s, struct bitset *node_types, struct bitset *preferred)
{
    int64_t changes_s = TIME_NEVER;
    bitset_clear(preferred);
    if (job->inside_only &&
        !(find_enclosure(reservations, job, start_s, preferred, &changes_s) & INSIDE_COUNT))
        bitset_keep_only(node_types, preferred);

    guint cursor = 0;
    for (struct reserved *reserved;
         (reserved = reservations_next_on_nodes(reservations, start_s, &cursor));) {
        if (reserved->rule->start_s >= MAX(changes_s, start_s) + job->limit_s)
            break;
        struct span span = occurrence_after(&reserved->occurrences, start_s);
        bool reaches = span.start_s < start_s + job->limit_s;
        if (reservation_allows(reservations, reserved, job->access_class)) {
            if (reaches && !job->inside_only)
                bitset_add_all(preferred, reserved->node_types);
        } else if (reaches) {
            bitset_remove_all(node_types, reserved->node_types);
            changes_s = MIN(changes_s, span.end_s);
        } else if (span.start_s < TIME_NEVER) {
            changes_s = MIN(changes_s, span.start_s - job->limit_s + 1);
        }
    }
    return changes_s;
}

static bool a_count_excludes(const struct phase *phase, const struct access_class *access_class)
{
    return !bitset_is_subset(phase->counts, access_class->allowed);
}

/* Reserved CPUs that their own jobs leave unused. Node reservations count too, since their CPUs
 * cannot serve a count. With `confined` it is the room in the counts for jobs that can run nowhere
 * else, which have first call on them. */
static int64_t unmet_cpus(struct reservations *reservations, const struct phase *phase,
                          bool confined)
{
    const struct bitset *in_force = confined ? phase->counts : phase->in_force;
    int64_t unmet = 0;
    bitset_foreach (index, in_force)
        unmet += reservations->all[index].unmet_cpus = reservations->all[index].cpus;
    bitset_foreach (i, reservations->involved) {
        struct access_class *access_class = reservations->access_classes->pdata[i];
        int64_t left = confined ? access_class->confined_cpus : access_class->used_cpus;
        for (int32_t index = -1;
             left > 0 && (index = bitset_next(access_class->allowed, index + 1)) >= 0;) {
            if (!bitset_has(in_force, index))
                continue;
            int64_t met = MIN(left, reservations->all[index].unmet_cpus);
            reservations->all[index].unmet_cpus -= met;
            left -= met;
            unmet -= met;
        }
        access_class->outside_cpus = left;
    }
    return unmet;
}

/* Lowers *changes_s to the profile's next step. */
static int64_t cpus_used(const struct profile *use, int64_t time_s, int64_t *changes_s)
{
    if (use->count == 1)
        return -use->idle.cores;
    int64_t next_s = 0;
    int64_t cpus = -profile_least(use, time_s, 1, &next_s).cores;
    *changes_s = MIN(*changes_s, next_s);
    return cpus;
}

static void read_use(struct access_class *access_class, int64_t time_s, int64_t *changes_s)
{
    access_class->used_cpus = cpus_used(&access_class->use, time_s, changes_s);
    if (access_class->inside_only)
        access_class->confined_cpus = cpus_used(&access_class->confined_use, time_s, changes_s);
}

/* The other access classes count only in the sum of all use. */
static void read_involved_use(struct reservations *reservations, const struct phase *phase,
                              int64_t time_s, int64_t *changes_s)
{
    bitset_clear(reservations->involved);
    bitset_foreach (index, phase->in_force) {
        const GPtrArray *allowed = reservations->all[index].access_classes;
        for (guint i = 0; i < allowed->len; i++)
            bitset_put(reservations->involved,
                       (int32_t)((const struct access_class *)allowed->pdata[i])->index, true);
    }
    bitset_foreach (i, reservations->involved)
        read_use(reservations->access_classes->pdata[i], time_s, changes_s);
}

/* How many of the job's CPUs its own reservations would supply. */
static int64_t absorbed_cpus(struct reservations *reservations, struct access_class *access_class,
                             int64_t cpus, const struct phase *phase, bool confined)
{
    if (!bitset_intersects(access_class->allowed, phase->in_force))
        return 0;
    int64_t before = unmet_cpus(reservations, phase, confined);
    int64_t *used_cpus = confined ? &access_class->confined_cpus : &access_class->used_cpus;
    *used_cpus += cpus;
    int64_t after = unmet_cpus(reservations, phase, confined);
    *used_cpus -= cpus;
    return before - after;
}

/* What jobs that every count allows use beyond their reservations. It is no threat to any, as the
 * nodes see to it that such jobs fit. */
static int64_t harmless_cpus(const struct reservations *reservations, const struct phase *phase)
{
    int64_t cpus = 0;
    bitset_foreach (i, reservations->involved) {
        const struct access_class *access_class = reservations->access_classes->pdata[i];
        if (access_class->outside_cpus > 0 && !a_count_excludes(phase, access_class))
            cpus += access_class->outside_cpus;
    }
    return cpus;
}

static bool leaves_enough_as_used(struct reservations *reservations,
                                  struct access_class *access_class, int64_t cpus,
                                  int64_t idle_cpus, const struct phase *phase)
{
    int64_t outside_cpus = cpus - absorbed_cpus(reservations, access_class, cpus, phase, false);
    if (outside_cpus == 0)
        return true;
    int64_t unreserved_cpus = idle_cpus - unmet_cpus(reservations, phase, false);
    return outside_cpus <= unreserved_cpus ||
           outside_cpus <= unreserved_cpus + harmless_cpus(reservations, phase);
}

/* Jobs that every count allows are never asked about counts, so nothing that they book later may
 * undo another job's booking. That is checked up to its limit, when it may long have ended. */
static bool leaves_enough(struct reservations *reservations, struct access_class *access_class,
                          int64_t cpus, int64_t idle_cpus, const struct phase *phase)
{
    if (leaves_enough_as_used(reservations, access_class, cpus, idle_cpus, phase))
        return true;
    g_autofree int64_t *used_cpus = g_new(int64_t, reservations->access_classes->len);
    bitset_foreach (i, reservations->involved) {
        struct access_class *other = reservations->access_classes->pdata[i];
        used_cpus[i] = other->used_cpus;
        other->used_cpus = a_count_excludes(phase, other) ? used_cpus[i] : 0;
        idle_cpus += used_cpus[i] - other->used_cpus;
    }
    bool is_enough = leaves_enough_as_used(reservations, access_class, cpus, idle_cpus, phase);
    bitset_foreach (i, reservations->involved)
        ((struct access_class *)reservations->access_classes->pdata[i])->used_cpus = used_cpus[i];
    return is_enough;
}

static bool lies_on(const struct cluster *cluster, const struct placement *placement,
                    const struct bitset *node_types)
{
    for (const struct node_share *share = placement->shares;
         share < placement->shares + placement->count; share++)
        for (int32_t node = share->first_node; node < share_end_node(share); node++)
            if (!bitset_has(node_types, cluster->node_type_of_node[node]))
                return false;
    return true;
}

/* Whether a count must supply all the job's CPUs, as it may run only inside a reservation and is
 * not on reserved nodes. */
static bool is_confined(struct reservations *reservations, const struct reservation_access *job,
                        const struct placement *placement, int64_t start_s, int64_t *changes_s)
{
    if (!job->inside_only)
        return false;
    g_autofree struct bitset *own =
        placement ? bitset_new(reservations->cluster->node_type_count) : NULL;
    unsigned enclosure = find_enclosure(reservations, job, start_s, own, changes_s);
    return enclosure == INSIDE_COUNT || (enclosure & INSIDE_COUNT && placement &&
                                         !lies_on(reservations->cluster, placement, own));
}

bool reservations_confine(struct reservations *reservations, const struct reservation_access *job,
                          const struct placement *placement, int64_t start_s)
{
    int64_t unused_s = TIME_NEVER;
    return reservations->has_counts &&
           is_confined(reservations, job, placement, start_s, &unused_s);
}

/* What one job wants of the CPUs that the counts leave. */
struct wanted_cpus {
    struct access_class *access_class;
    int64_t cpus;
    int64_t up_cpus;
    bool is_confined;
    bool is_alone;
    int64_t idle_cpus; /* as last read, and until when that holds */
    int64_t idle_until_s;
};

/* Other jobs can take from its own reservations and from the rest, but add to neither. */
static bool has_room_alone(const struct reservations *reservations,
                           const struct wanted_cpus *wanted, const struct phase *phase)
{
    int64_t room = MAX(wanted->up_cpus - phase->cpus, 0);
    for (int32_t index = -1; room < wanted->cpus &&
                             (index = bitset_next(wanted->access_class->allowed, index + 1)) >= 0;)
        room += bitset_has(phase->in_force, index) ? reservations->all[index].cpus : 0;
    return room >= wanted->cpus;
}

/* The answer holds until *changes_s. Each time must be later than the last. */
static bool has_room(struct reservations *reservations, struct wanted_cpus *wanted, int64_t time_s,
                     int64_t *changes_s)
{
    const struct phase *phase = phase_at(reservations, time_s);
    reservations->phases_tried++;
    *changes_s = phase->end_s;
    bool is_excluded = a_count_excludes(phase, wanted->access_class);
    if (!wanted->is_confined && !is_excluded)
        return true;
    if (wanted->is_alone)
        return has_room_alone(reservations, wanted, phase);
    int64_t cpus = wanted->cpus;
    if (time_s >= wanted->idle_until_s) {
        wanted->idle_until_s = TIME_NEVER;
        wanted->idle_cpus =
            wanted->up_cpus - cpus_used(&reservations->use, time_s, &wanted->idle_until_s);
    }
    *changes_s = MIN(*changes_s, wanted->idle_until_s);
    int64_t idle_cpus = wanted->idle_cpus;
    if (!wanted->is_confined && cpus <= idle_cpus - phase->cpus)
        return true;
    read_involved_use(reservations, phase, time_s, changes_s);
    return (!wanted->is_confined ||
            absorbed_cpus(reservations, wanted->access_class, cpus, phase, true) >= cpus) &&
           (!is_excluded ||
            leaves_enough(reservations, wanted->access_class, cpus, idle_cpus, phase));
}

/* `start_s` if there is room throughout; else the end of the first time with none. */
static int64_t first_shortage_ends_s(struct reservations *reservations, struct wanted_cpus *wanted,
                                     int64_t start_s, int64_t limit_s)
{
    int64_t end_s = start_s + MIN(limit_s, LONGEST_LOOK_S);
    wanted->idle_until_s = start_s;
    for (int64_t time_s = start_s, period_began_s = start_s; time_s < end_s;) {
        if (!has_room(reservations, wanted, time_s, &time_s))
            return time_s;
        if (!reservations->period_s || time_s < period_began_s + reservations->period_s ||
            time_s >= end_s)
            continue;
        /* Periods to come are like the last, until the calendar or the use changes. */
        int64_t alike_until_s = reservations_regular_until_s(reservations, period_began_s);
        for (guint i = 0; !wanted->is_alone && i < reservations->access_classes->len; i++)
            read_use(reservations->access_classes->pdata[i], period_began_s, &alike_until_s);
        period_began_s = time_s = MAX(time_s, alike_until_s);
    }
    return start_s;
}

/* As first_shortage_ends_s, for a job that is not confined. */
static int64_t remembered_fit_s(struct reservations *reservations, struct wanted_cpus *wanted,
                                int64_t start_s, int64_t limit_s)
{
    uint64_t hash = hash_mix(hash_mix((uint64_t)limit_s + (uint64_t)start_s) +
                             ((uint64_t)wanted->cpus << 20) + wanted->access_class->index);
    struct count_answer *known = &reservations->answers[hash % COUNT_ANSWERS_KEPT];
    struct count_answer asked = {
        wanted->access_class,      wanted->cpus, wanted->up_cpus, start_s, limit_s,
        reservations->use_version, known->fit_s};
    if (memcmp(known, &asked, sizeof asked) != 0) {
        asked.fit_s = first_shortage_ends_s(reservations, wanted, start_s, limit_s);
        *known = asked;
    }
    return known->fit_s;
}

int64_t reservations_count_fit_s(struct reservations *reservations,
                                 const struct reservation_access *job,
                                 const struct placement *placement, int64_t cpus, int64_t up_cpus,
                                 int64_t start_s)
{
    if (!reservations->has_counts)
        return start_s;
    int64_t enclosure_changes_s = TIME_NEVER;
    struct wanted_cpus wanted = {
        job->access_class, cpus, up_cpus,
        is_confined(reservations, job, placement, start_s, &enclosure_changes_s)};
    int64_t fit_s = (wanted.is_confined ? first_shortage_ends_s : remembered_fit_s)(
        reservations, &wanted, start_s, job->limit_s);
    return fit_s == start_s ? start_s : MIN(fit_s, enclosure_changes_s);
}

int64_t reservations_count_fit_alone_s(struct reservations *reservations,
                                       const struct reservation_access *job, int64_t cpus,
                                       int64_t up_cpus, int64_t start_s)
{
    struct wanted_cpus wanted = {job->access_class, cpus, up_cpus, .is_alone = true};
    return reservations->has_counts
               ? first_shortage_ends_s(reservations, &wanted, start_s, job->limit_s)
               : start_s;
}

int64_t reservations_regular_until_s(struct reservations *reservations, int64_t from_s)
{
    struct span *steady = &reservations->steady_clocks;
    int64_t since_s = from_s - UPSET_S;
    if (since_s < steady->start_s || since_s >= steady->end_s)
        *steady =
            (struct span){since_s, calendar_steady_until_s(since_s, from_s + LONGEST_LOOK_S,
                                                           reservations->cluster->policy->zone)};
    int64_t until_s = steady->end_s - UPSET_S;
    for (int32_t i = 0; i < reservations->count; i++) {
        int64_t own_s = occurrences_regular_until_s(&reservations->all[i].occurrences, from_s);
        until_s = MIN(until_s, own_s);
    }
    return until_s;
}

bool reservations_have_counts_from(struct reservations *reservations, int64_t time_s)
{
    for (int32_t i = 0; reservations->has_counts && i < reservations->count; i++) {
        struct reserved *reserved = &reservations->all[i];
        if (!reserved->node_types && !reserved_is_over(reserved, time_s))
            return true;
    }
    return false;
}

int64_t reservations_next_edge_s(struct reservations *reservations, int64_t after_s)
{
    if (reservations->count > FEW_RESERVATIONS)
        return phase_at(reservations, after_s)->end_s;
    int64_t edge_s = TIME_NEVER;
    for (int32_t i = 0; i < reservations->count; i++) {
        struct span span = occurrence_after(&reservations->all[i].occurrences, after_s);
        edge_s = MIN(edge_s, span_next_edge_s(span, after_s));
    }
    return edge_s;
}
