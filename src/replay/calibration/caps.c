#include "replay/calibration/caps.h"

#include "analysis/ranks.h"
#include "base/names.h"
#include "replay/calibration/meters.h"

#include <string.h>

/* A cap on everybody needs so many jobs that waited at it, and a part of all held jobs. */
#define JOBS_FOR_SITE_CAP 3
#define SHARE_FOR_SITE_CAP 0.01
/* One on a single user or account needs more, and most of that owner's. */
#define JOBS_FOR_OWN_CAP 10
#define SHARE_FOR_OWN_CAP 0.7
/* A less plain cap must explain so many times as much. */
#define PLAINNESS 1.1
#define CAPS_MAX 64

static const enum measure measures[] = {MEASURE_RUNNING_JOBS, MEASURE_CPUS, MEASURE_GPUS};
#define MEASURES ((int)G_N_ELEMENTS(measures))

enum narrowing {
    EVERY_JOB,
    BY_PARTITION_NAME,
    BY_QOS_NAME
};

struct amounts_held {
    int64_t of[MEASURES];
};

/* One subject's jobs in one partition or QOS. */
struct account_use {
    const char *subject;
    uint32_t place;
    struct amounts_held now;
    struct amounts_held peak;
};

/* A job that had room and waited, at the last moment that it did. */
struct held_job {
    uint32_t job;
    int64_t time_s;
    bool is_explained;
};

/* One way of adding jobs up. */
struct scope {
    enum limit_scope per;
    enum narrowing narrowing;
    struct names places;
    GArray *uses;
    uint32_t *use_of_class;
    struct amounts_held *peaks;  /* of each place */
    struct amounts_held *wanted; /* by each held job and those that then ran beside it */
};

static const char *place_of(enum narrowing narrowing, const struct identity *who)
{
    return narrowing == EVERY_JOB ? NULL : narrowing == BY_QOS_NAME ? who->qos : who->partition;
}

static void scope_init(struct scope *scope, const struct past *past)
{
    names_init(&scope->places);
    scope->uses = g_array_new(false, true, sizeof(struct account_use));
    scope->use_of_class = g_new(uint32_t, past->classes->len);
    struct names keys;
    names_init(&keys);
    for (guint i = 0; i < past->classes->len; i++) {
        const struct identity *who = &((struct past_class *)past->classes->pdata[i])->who;
        struct account_use use = {cap_subject(scope->per, who),
                                  names_number(&scope->places, place_of(scope->narrowing, who))};
        g_autofree char *key = g_strdup_printf("%u %s", use.place, use.subject);
        scope->use_of_class[i] = names_number(&keys, key) - 1;
        if (scope->use_of_class[i] == scope->uses->len)
            g_array_append_val(scope->uses, use);
    }
    names_release(&keys);
    scope->peaks = g_new0(struct amounts_held, names_count(&scope->places));
}

static void scope_release(void *data)
{
    struct scope *scope = data;
    names_release(&scope->places);
    g_array_unref(scope->uses);
    g_free(scope->use_of_class);
    g_free(scope->peaks);
    g_free(scope->wanted);
}

static struct account_use *use_of(const struct scope *scope, const struct past *past, uint32_t job)
{
    return &g_array_index(scope->uses, struct account_use,
                          scope->use_of_class[past->jobs[job].class->number]);
}

static struct amounts_held with_job(struct amounts_held held, const struct past_job *job, int sign)
{
    for (int i = 0; i < MEASURES; i++)
        held.of[i] += sign * (int64_t)measure_of(measures[i], &job->class->need, 0);
    return held;
}

static void scope_measure(struct scope *scope, const struct past *past, const GArray *held)
{
    scope->wanted = g_new(struct amounts_held, held->len + 1);
    struct past_cursor cursor = {0};
    for (guint next = 0; next <= held->len; next++) {
        const struct held_job *job =
            next < held->len ? &g_array_index(held, struct held_job, next) : NULL;
        for (struct past_change change;
             past_take(past, &cursor, job ? job->time_s : TIME_NEVER, &change);) {
            struct account_use *use = use_of(scope, past, change.job);
            use->now = with_job(use->now, &past->jobs[change.job], change.sign);
            for (int i = 0; i < MEASURES; i++) {
                use->peak.of[i] = MAX(use->peak.of[i], use->now.of[i]);
                int64_t *peak = &scope->peaks[use->place].of[i];
                *peak = MAX(*peak, use->now.of[i]);
            }
        }
        if (job)
            scope->wanted[next] =
                with_job(use_of(scope, past, job->job)->now, &past->jobs[job->job], +1);
    }
}

static GArray *find_held_jobs(const struct past *past, const struct swept_job *swept)
{
    GArray *held = g_array_new(false, false, sizeof(struct held_job));
    size_t count = 0;
    g_autofree uint32_t *jobs = sweep_held_jobs(past, swept, &count);
    for (size_t i = 0; i < count; i++)
        g_array_append_val(held,
                           ((struct held_job){jobs[i], swept_last_room_s(past, &swept[jobs[i]])}));
    return held;
}

struct search {
    struct site *site;
    const struct past *past;
    GArray *held;
    GArray *scopes;
};

/* A cap at the peak of one place or, if `is_own`, of one use. */
struct proposal {
    const struct scope *scope;
    int measure;
    bool is_own;
    uint32_t number;
    int64_t jobs;
    int64_t times; /* the moments at which those jobs were last held */
    int64_t last_s;
    int64_t all_jobs; /* that were held there, at the cap or not */
};

static int64_t proposed_most(const struct proposal *proposal, uint32_t number)
{
    const struct scope *scope = proposal->scope;
    return proposal->is_own
               ? g_array_index(scope->uses, struct account_use, number).peak.of[proposal->measure]
               : scope->peaks[number].of[proposal->measure];
}

/* Under which proposal of this kind a held job falls, and whether that would have blocked it. */
static bool is_blocked(const struct search *search, const struct proposal *kind, guint index,
                       uint32_t *number)
{
    const struct scope *scope = kind->scope;
    const struct past_class *class =
        search->past->jobs[g_array_index(search->held, struct held_job, index).job].class;
    uint32_t use = scope->use_of_class[class->number];
    *number = kind->is_own ? use : g_array_index(scope->uses, struct account_use, use).place;
    return scope->wanted[index].of[kind->measure] > proposed_most(kind, *number);
}

static bool is_stated(const struct policy *policy, const struct proposal *proposal)
{
    for (int32_t i = 0; i < policy->limit_count; i++) {
        const struct limit *limit = &policy->limits[i];
        if (limit->per == proposal->scope->per && limit->caps[measures[proposal->measure]].given &&
            !selector_is_given(&limit->where))
            return true;
    }
    return false;
}

static bool is_believable(const struct search *search, const struct proposal *proposal)
{
    const struct scope *scope = proposal->scope;
    if (!proposal->is_own)
        return proposal->jobs >= JOBS_FOR_SITE_CAP && proposal->times > 1 &&
               (double)proposal->jobs >= SHARE_FOR_SITE_CAP * (double)proposal->all_jobs &&
               (scope->narrowing == EVERY_JOB ||
                site_can_name(names_text(&scope->places, proposal->number)));
    const char *subject = g_array_index(scope->uses, struct account_use, proposal->number).subject;
    bool is_known = scope->per == PER_USER || search->past->policy->account_count == 0 ||
                    policy_account(search->past->policy, subject);
    return proposal->times >= JOBS_FOR_OWN_CAP && is_known && site_can_name(subject) &&
           (double)proposal->jobs >= SHARE_FOR_OWN_CAP * (double)proposal->all_jobs;
}

static void weigh(const struct search *search, struct proposal kind, struct proposal *best)
{
    guint count = kind.is_own ? kind.scope->uses->len : names_count(&kind.scope->places);
    g_autofree struct proposal *proposals = g_new(struct proposal, count);
    for (kind.number = 0; kind.number < count; kind.number++)
        proposals[kind.number] = kind;
    for (guint i = 0; i < search->held->len; i++) {
        const struct held_job *job = &g_array_index(search->held, struct held_job, i);
        uint32_t number = 0;
        if (job->is_explained)
            continue;
        if (is_blocked(search, &kind, i, &number)) {
            proposals[number].jobs++;
            proposals[number].times += job->time_s != proposals[number].last_s;
            proposals[number].last_s = job->time_s;
        }
        proposals[number].all_jobs++;
    }
    for (guint i = 0; i < count; i++)
        if ((double)proposals[i].jobs > PLAINNESS * (double)best->jobs &&
            is_believable(search, &proposals[i]))
            *best = proposals[i];
}

static struct proposal best_proposal(const struct search *search, bool is_own)
{
    struct proposal best = {0};
    array_foreach (struct scope, scope, search->scopes) {
        for (int measure = 0; measure < MEASURES; measure++) {
            struct proposal kind = {scope, measure, is_own, .last_s = TIME_NONE};
            bool is_cluster_size = scope->per == PER_ALL && scope->narrowing == EVERY_JOB &&
                                   measures[measure] != MEASURE_RUNNING_JOBS;
            bool can_be_own = scope->per != PER_ALL && scope->narrowing == EVERY_JOB;
            /* A cap on all of an owner's jobs says nothing of a lower one in some place. */
            if (!is_cluster_size && (!is_own || can_be_own) &&
                (scope->narrowing != EVERY_JOB || !is_stated(search->past->policy, &kind)))
                weigh(search, kind, &best);
        }
    }
    return best;
}

/* Owners who have the same cap share a rule. */
static void add_cap(struct site *site, struct found_cap cap)
{
    array_foreach (struct found_cap, other, site->caps) {
        if (cap.subjects && other->subjects && other->per == cap.per &&
            other->measure == cap.measure && other->most == cap.most) {
            g_autofree char *both = g_strconcat(other->subjects, ",", cap.subjects, NULL);
            other->subjects = site_keep(site, both);
            other->jobs += cap.jobs;
            return;
        }
    }
    g_array_append_val(site->caps, cap);
}

static const char *free_name(struct site *site, const struct policy *policy)
{
    guint number = site->caps->len + 1;
    for (int32_t i = 0; i < policy->limit_count; i++)
        if (g_str_has_prefix(policy->limits[i].name, INFERRED_LIMIT_PREFIX))
            number +=
                (guint)strtoul(policy->limits[i].name + strlen(INFERRED_LIMIT_PREFIX), NULL, 10);
    g_autofree char *name = g_strdup_printf(INFERRED_LIMIT_PREFIX "%u", number);
    return site_keep(site, name);
}

static void adopt(const struct search *search, const struct proposal *proposal)
{
    const struct scope *scope = proposal->scope;
    struct site *site = search->site;
    struct found_cap cap = {free_name(site, search->past->policy),
                            scope->per,
                            measures[proposal->measure],
                            proposed_most(proposal, proposal->number),
                            .jobs = proposal->jobs,
                            .is_below_stated = is_stated(search->past->policy, proposal)};
    if (proposal->is_own)
        cap.subjects = site_keep(
            site, g_array_index(scope->uses, struct account_use, proposal->number).subject);
    else
        *(scope->narrowing == BY_QOS_NAME ? &cap.qos : &cap.partition) =
            site_keep(site, names_text(&scope->places, proposal->number));
    add_cap(site, cap);
    for (guint i = 0; i < search->held->len; i++) {
        uint32_t number = 0;
        if (is_blocked(search, proposal, i, &number) && number == proposal->number)
            g_array_index(search->held, struct held_job, i).is_explained = true;
    }
}

static bool accounts_are_users(const struct past *past)
{
    for (guint i = 0; i < past->classes->len; i++) {
        const struct identity *who = &((struct past_class *)past->classes->pdata[i])->who;
        if (g_strcmp0(who->user, who->account) != 0)
            return false;
    }
    return true;
}

void caps_find(struct site *site, const struct past *past, const struct swept_job *swept)
{
    g_autoptr(GArray) held = find_held_jobs(past, swept);
    g_autoptr(GArray) scopes = g_array_new(false, false, sizeof(struct scope));
    g_array_set_clear_func(scopes, scope_release);
    site->accounts_are_users = accounts_are_users(past);
    const struct policy *policy = past->policy;
    const bool divides[] = {true, policy->partition_count > 1, policy->qos_count > 1};
    for (enum narrowing narrowing = 0; held->len && narrowing <= BY_QOS_NAME; narrowing++) {
        for (enum limit_scope per = PER_USER; divides[narrowing] && per <= PER_ALL; per++) {
            if (per == PER_ACCOUNT && site->accounts_are_users)
                continue;
            struct scope scope = {per, narrowing};
            scope_init(&scope, past);
            scope_measure(&scope, past, held);
            g_array_append_val(scopes, scope);
        }
    }
    struct search search = {site, past, held, scopes};
    for (int is_own = 0; is_own <= 1; is_own++) {
        for (int count = 0; count < CAPS_MAX; count++) {
            struct proposal best = best_proposal(&search, is_own);
            if (!best.scope)
                break;
            adopt(&search, &best);
        }
    }
}

static bool is_full(const struct site *site, const char *partition)
{
    array_foreach (struct found_cap, cap, site->caps)
        if (cap->per == PER_ALL && cap->measure == MEASURE_CPUS &&
            g_strcmp0(cap->partition, partition) == 0)
            return true;
    return false;
}

bool caps_divide_cluster(struct site *site, const struct past *past, int64_t cpus)
{
    struct scope scope = {PER_ALL, BY_PARTITION_NAME};
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(struct held_job));
    scope_init(&scope, past);
    scope_measure(&scope, past, none);
    struct found_part *roomy = NULL;
    bool has_full = false;
    for (uint32_t place = NO_NAME + 1; place < names_count(&scope.places); place++) {
        struct found_part part = {site_keep(site, names_text(&scope.places, place)),
                                  .cpus = MAX(1, scope.peaks[place].of[1])};
        g_array_append_val(site->parts, part);
        cpus -= part.cpus;
    }
    scope_release(&scope);
    array_foreach (struct found_part, part, site->parts) {
        has_full |= is_full(site, part->partitions);
        if (!is_full(site, part->partitions) && (!roomy || part->cpus > roomy->cpus))
            roomy = part;
    }
    if (!has_full || cpus < 0 || site->parts->len < 2)
        g_array_set_size(site->parts, 0);
    else if (roomy && !site->is_size_inferred)
        roomy->cpus += cpus;
    return site->parts->len > 0;
}
