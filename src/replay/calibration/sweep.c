#include "replay/calibration/sweep.h"

#include "analysis/ranks.h"
#include "replay/calibration/meters.h"
#include "replay/calibration/room.h"

/* Time grows no faster than the history: where more classes wait than this allows for each event,
 * some instants are passed over, and the classes keep their last causes. */
#define JUDGMENTS_FOR_EACH_EVENT 48
#define JUDGMENTS_IN_HAND 20000000
/* A class that fits on no nodes is tried again after a second for each so many of them. */
#define NODES_FOR_A_SECOND 8
#define PASSED_JOBS_TRIED_MAX 16
#define OLDER_JOBS_SEEN_MAX 256

/* A class that has eligible jobs. Each job's split is the growth of `totals` during its wait. */
struct line {
    const struct past_class *class;
    const struct cap_use *uses;
    enum wait_cause cause;
    guint place;
    int64_t job_count;
    int64_t counted_s; /* up to which `totals` and `held_until_s` go */
    enum wait_cause lack_on_nodes;
    int64_t next_try_s;
    /* TIME_NEVER while it has no room, or the sign does not show. */
    int64_t room_since_s;
    int64_t clear_since_s[SIGN_UNBOOKED + 1];
    int64_t clear_until_s[SIGN_UNBOOKED + 1];
    int64_t held_until_s[SIGN_COUNT];
    struct wait_split totals;
};

/* The eligible jobs of one pool, by arrival. */
struct arrivals {
    struct bitset *jobs;
    int32_t first; /* none is earlier */
};

struct sweep {
    const struct past *past;
    const struct sweep_options *options;
    struct swept_job *jobs;
    struct room room;
    struct cap_meters meters;
    struct line **line_of_class;
    GPtrArray *lines;
    GPtrArray *with_room;
    struct arrivals arrivals[POOLS_MAX];
    int64_t judgments_in_hand;
    /* For each pool, the earliest start that a job of it or of a neighbour can have booked. */
    int64_t booked_s[POOLS_MAX];
};

static const int64_t limit_parts[SIGN_COUNT] = {
    [SIGN_QUARTER] = 4, [SIGN_SIXTEENTH] = 16, [SIGN_GLIMPSE] = INT32_MAX};

static int64_t eligible_s(const struct sweep *sweep, size_t job)
{
    const int64_t *given_s = sweep->options->eligible_s;
    return given_s ? given_s[job] : sweep->past->jobs[job].eligible_s;
}

/* How long a job must have shown a sign for it to count, before the time that the sign gives. */
static int64_t proof_s(const struct past_class *class, enum hold_sign sign)
{
    if (sign == SIGN_HOLE)
        return 1;
    return MAX(SCHEDULER_LAG_S, limit_parts[sign] ? class->limit_s / limit_parts[sign] : 0);
}

static void note_signs(struct line *line, int64_t now_s)
{
    const struct past_class *class = line->class;
    for (enum hold_sign sign = 0; sign <= SIGN_UNBOOKED; sign++) {
        int64_t until_s = MIN(now_s, line->clear_until_s[sign]);
        if (until_s - line->clear_since_s[sign] >= SCHEDULER_LAG_S)
            line->held_until_s[sign] = until_s;
    }
    int64_t lasted_s = now_s - line->room_since_s;
    if (lasted_s > MAX(class->limit_s, SCHEDULER_LAG_S))
        line->held_until_s[SIGN_HOLE] = now_s - MAX(class->limit_s, SCHEDULER_LAG_S);
    for (enum hold_sign sign = SIGN_QUARTER; sign < SIGN_COUNT; sign++)
        if (lasted_s >= proof_s(class, sign))
            line->held_until_s[sign] = now_s;
}

static void bring_up_to(struct line *line, int64_t now_s)
{
    line->totals.seconds[line->cause] += now_s - line->counted_s;
    line->counted_s = now_s;
    if (line->room_since_s < now_s)
        note_signs(line, now_s);
}

static void lose_room(struct line *line)
{
    line->room_since_s = TIME_NEVER;
    line->clear_since_s[SIGN_ALONE] = line->clear_since_s[SIGN_UNBOOKED] = TIME_NEVER;
}

static enum wait_cause find_cause(struct sweep *sweep, struct line *line)
{
    const struct room *room = &sweep->room;
    const struct past_class *class = line->class;
    if (cap_uses_block(line->uses))
        return WAIT_LIMIT;
    enum wait_cause cause = room_lack_in_pool(room, class);
    if (cause == HAS_ROOM && class->minds_nodes) {
        if (line->lack_on_nodes == HAS_ROOM || room->now_s >= line->next_try_s) {
            line->lack_on_nodes = room_lack_on_nodes(room, class);
            line->next_try_s = room->now_s + sweep->past->policy->node_count / NODES_FOR_A_SECOND;
        }
        cause = line->lack_on_nodes;
    }
    return cause == HAS_ROOM && room->closures->len ? room_closed_for(room, class) : cause;
}

static void show_sign(struct line *line, enum hold_sign sign, int64_t now_s, int64_t until_s)
{
    if (until_s <= now_s)
        line->clear_since_s[sign] = TIME_NEVER;
    else if (line->clear_since_s[sign] == TIME_NEVER || line->clear_until_s[sign] < now_s)
        line->clear_since_s[sign] = now_s;
    line->clear_until_s[sign] = until_s;
}

static void judge_with_room(const struct sweep *sweep, struct line *line)
{
    const struct past_class *class = line->class;
    int64_t now_s = sweep->room.now_s;
    int64_t booked_s = sweep->booked_s[class->pool];
    bool is_alone = booked_s == TIME_NEVER;
    bring_up_to(line, now_s);
    line->room_since_s = MIN(line->room_since_s, now_s);
    show_sign(line, SIGN_ALONE, now_s, is_alone ? TIME_NEVER : now_s);
    show_sign(line, SIGN_UNBOOKED, now_s, booked_s - class->limit_s);
    bool may_pass = sweep->past->policy->scheduling.backfill != BACKFILL_NONE &&
                    booked_s - class->limit_s > now_s;
    line->cause = is_alone || may_pass ? class->excuse : WAIT_BEHIND_OTHERS;
}

/* Returns whether it has room. */
static bool judge(struct sweep *sweep, struct line *line)
{
    enum wait_cause cause = find_cause(sweep, line);
    if (cause == HAS_ROOM)
        return true;
    if (cause != line->cause || line->room_since_s != TIME_NEVER) {
        bring_up_to(line, sweep->room.now_s);
        line->cause = cause;
        lose_room(line);
    }
    return false;
}

/* Whichever job came first, it booked no earlier than the narrowest could have. */
static void bound_bookings(struct sweep *sweep, const int64_t *narrowest_cpus)
{
    const struct room *room = &sweep->room;
    for (uint32_t pool = 0; pool < sweep->past->pool_count; pool++)
        sweep->booked_s[pool] = TIME_NEVER;
    for (uint32_t pool = 0; pool < sweep->past->pool_count; pool++) {
        if (narrowest_cpus[pool] == INT64_MAX)
            continue;
        int64_t cpus = MAX(narrowest_cpus[pool], room->pools[pool].cpus + 1);
        int64_t booked_s = MIN(room_expected_s(room, pool, cpus), room_next_edge_s(room));
        pools_foreach (other, sweep->past->pools[pool].neighbours)
            sweep->booked_s[other] = MIN(sweep->booked_s[other], MIN(booked_s, TIME_NEVER - 1));
    }
}

static void judge_all(struct sweep *sweep)
{
    int64_t narrowest_cpus[POOLS_MAX];
    for (uint32_t pool = 0; pool < sweep->past->pool_count; pool++)
        narrowest_cpus[pool] = INT64_MAX;
    g_ptr_array_set_size(sweep->with_room, 0);
    for (guint i = 0; i < sweep->lines->len; i++) {
        struct line *line = sweep->lines->pdata[i];
        int64_t *narrowest = &narrowest_cpus[line->class->pool];
        if (judge(sweep, line))
            g_ptr_array_add(sweep->with_room, line);
        else if (line->cause != WAIT_LIMIT)
            *narrowest = MIN(*narrowest, line->class->need.cpus);
    }
    if (sweep->with_room->len > 0)
        bound_bookings(sweep, narrowest_cpus);
    for (guint i = 0; i < sweep->with_room->len; i++)
        judge_with_room(sweep, sweep->with_room->pdata[i]);
    sweep->judgments_in_hand -= sweep->lines->len;
}

static struct line *line_new(struct sweep *sweep, const struct past_class *class)
{
    struct line *line = g_new0(struct line, 1);
    *line = (struct line){class,
                          sweep->meters.of_class[class->number],
                          WAIT_BEHIND_OTHERS,
                          sweep->lines->len,
                          .counted_s = sweep->room.now_s,
                          .lack_on_nodes = HAS_ROOM};
    for (enum hold_sign sign = 0; sign < SIGN_COUNT; sign++)
        line->held_until_s[sign] = TIME_NONE;
    lose_room(line);
    g_ptr_array_add(sweep->lines, line);
    judge(sweep, line); /* in case this instant is passed over */
    return line;
}

static void join(struct sweep *sweep, uint32_t job)
{
    const struct past_class *class = sweep->past->jobs[job].class;
    struct line **line = &sweep->line_of_class[class->number];
    if (!*line)
        *line = line_new(sweep, class);
    bring_up_to(*line, sweep->room.now_s);
    (*line)->job_count++;
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        sweep->jobs[job].split.seconds[cause] -= (*line)->totals.seconds[cause];
    struct arrivals *arrivals = &sweep->arrivals[class->pool];
    bitset_put(arrivals->jobs, (int32_t)job, true);
    arrivals->first = MIN(arrivals->first, (int32_t)job);
}

static void leave(struct sweep *sweep, uint32_t job)
{
    const struct past_class *class = sweep->past->jobs[job].class;
    struct line *line = sweep->line_of_class[class->number];
    struct swept_job *swept = &sweep->jobs[job];
    bring_up_to(line, sweep->room.now_s);
    wait_split_add(&swept->split, &line->totals);
    for (enum hold_sign sign = 0; sign < SIGN_COUNT; sign++)
        if (line->held_until_s[sign] >= eligible_s(sweep, job) + proof_s(class, sign))
            swept->held_until_s[sign] = line->held_until_s[sign];
    bitset_put(sweep->arrivals[class->pool].jobs, (int32_t)job, false);
    if (--line->job_count > 0)
        return;
    ((struct line *)sweep->lines->pdata[sweep->lines->len - 1])->place = line->place;
    g_ptr_array_remove_index_fast(sweep->lines, line->place);
    sweep->line_of_class[class->number] = NULL;
}

/* Whether the start of `later` takes CPUs that such a job, being first, would have booked. */
static bool is_passed(const struct room *room, const struct past_class *class,
                      const struct past_job *later)
{
    int64_t booked_s = room_expected_s(room, class->pool, class->need.cpus);
    return booked_s < later->start_s + later->class->limit_s &&
           room_expected_cpus(room, class->pool, booked_s) - later->class->need.cpus <
               class->need.cpus;
}

/* In order of arrival nobody delays the oldest job, so one that was delayed was not in the queue.
 */
static void note_passed_jobs(struct sweep *sweep, uint32_t job)
{
    const struct room *room = &sweep->room;
    const struct past_job *later = &sweep->past->jobs[job];
    uint32_t pool = later->class->pool;
    struct arrivals *arrivals = &sweep->arrivals[pool];
    if (sweep->past->pools[pool].neighbours != UINT64_C(1) << pool)
        return;
    int32_t older = bitset_next(arrivals->jobs, arrivals->first);
    arrivals->first = older < 0 ? arrivals->jobs->size : older;
    for (int seen = 0, tried = 0; older >= 0 && older < (int32_t)job &&
                                  seen < OLDER_JOBS_SEEN_MAX && tried < PASSED_JOBS_TRIED_MAX;
         older = bitset_next(arrivals->jobs, older + 1), seen++) {
        const struct past_class *class = sweep->past->jobs[older].class;
        int64_t *held_until_s = &sweep->jobs[older].held_until_s[SIGN_PASSED];
        if (*held_until_s > room->now_s || cap_uses_block(sweep->meters.of_class[class->number]))
            continue;
        int64_t reach_s = room_expected_s(room, pool, class->need.cpus) + class->limit_s;
        const struct closure *next = room->closures->len ? room->closures->pdata[0] : NULL;
        if (class->minds_nodes || (next && next->start_s < reach_s) ||
            !is_passed(room, class, later))
            return;
        *held_until_s = room->now_s + 1;
        tried++;
    }
}

static void apply(struct sweep *sweep, const struct past_change *change)
{
    const struct past_job *job = &sweep->past->jobs[change->job];
    if (change->sign > 0) {
        if (eligible_s(sweep, change->job) < job->start_s)
            leave(sweep, change->job);
        note_passed_jobs(sweep, change->job);
    }
    room_count(&sweep->room, job, change->sign);
    cap_uses_count(sweep->meters.of_class[job->class->number], change->sign);
    sweep->judgments_in_hand += JUDGMENTS_FOR_EACH_EVENT;
}

static void follow(const struct sweep *sweep)
{
    const struct past_job *job = &sweep->past->jobs[sweep->options->followed];
    int64_t now_s = sweep->room.now_s;
    if (now_s < job->eligible_s || now_s >= job->start_s)
        return;
    const struct line *line = sweep->line_of_class[job->class->number];
    const struct cap_meter *cap = cap_uses_block(line->uses);
    struct spell spell = {now_s, job->start_s, line->cause, cap ? cap->limit : NULL,
                          MAX(0, sweep->room.pools[job->class->pool].cpus)};
    if (spell.cause == WAIT_UNEXPLAINED && job->has_excuse)
        spell.cause = WAIT_NOT_ELIGIBLE;
    GArray *spells = sweep->options->spells;
    struct spell *last = spells->len ? &g_array_index(spells, struct spell, spells->len - 1) : NULL;
    if (last && last->cause == spell.cause && last->limit == spell.limit)
        return;
    if (last)
        last->until_s = now_s;
    g_array_append_val(spells, spell);
}

/* Those that waited while eligible, by when they became so. Free with g_free. */
static uint32_t *order_of_joining(const struct sweep *sweep, size_t *count)
{
    const struct past *past = sweep->past;
    struct timed_index *items = g_new(struct timed_index, past->started_count + 1);
    for (uint32_t i = 0; i < past->job_count; i++) {
        if (!past->jobs[i].class)
            continue;
        struct swept_job *job = &sweep->jobs[i];
        job->split.seconds[WAIT_NOT_ELIGIBLE] = eligible_s(sweep, i) - past->jobs[i].submit_s;
        for (enum hold_sign sign = 0; sign < SIGN_COUNT; sign++)
            job->held_until_s[sign] = eligible_s(sweep, i);
        if (eligible_s(sweep, i) < past->jobs[i].start_s)
            items[(*count)++] = (struct timed_index){eligible_s(sweep, i), i};
    }
    return indices_by_time(items, *count);
}

static void run_instants(struct sweep *sweep)
{
    const struct past *past = sweep->past;
    size_t count = 0;
    g_autofree uint32_t *joining = order_of_joining(sweep, &count);
    struct past_cursor cursor = {0};
    for (size_t joined = 0; cursor.started < past->started_count;) {
        int64_t now_s = MIN(past_peek(past, &cursor).time_s,
                            joined < count ? eligible_s(sweep, joining[joined]) : TIME_NEVER);
        if (sweep->lines->len > 0)
            now_s = MIN(now_s, room_next_edge_s(&sweep->room));
        room_move_to(&sweep->room, now_s);
        for (struct past_change change; past_take(past, &cursor, now_s, &change);)
            apply(sweep, &change);
        for (; joined < count && eligible_s(sweep, joining[joined]) == now_s; joined++)
            join(sweep, joining[joined]);
        /* What stands for long is always judged. */
        if (sweep->judgments_in_hand > 0 ||
            past_peek(past, &cursor).time_s - now_s > (int64_t)sweep->lines->len)
            judge_all(sweep);
        if (sweep->options->spells)
            follow(sweep);
    }
}

/* What a job's own dependency, throttle or licence may have caused is no sign of anything else. */
static void heed_excuses(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->past->job_count; i++) {
        const struct past_job *job = &sweep->past->jobs[i];
        struct swept_job *swept = &sweep->jobs[i];
        if (!job->class || !(job->has_excuse || job->class->excuse == WAIT_LIMIT))
            continue;
        swept->split.seconds[WAIT_NOT_ELIGIBLE] += swept->split.seconds[WAIT_UNEXPLAINED];
        swept->split.seconds[WAIT_UNEXPLAINED] = 0;
        for (enum hold_sign sign = 0; sign < SIGN_COUNT; sign++)
            swept->held_until_s[sign] = eligible_s(sweep, i);
    }
}

struct swept_job *sweep_run(const struct past *past, const struct sweep_options *options)
{
    g_autofree struct line **line_of_class = g_new0(struct line *, past->classes->len);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) with_room = g_ptr_array_new();
    struct sweep sweep = {past,
                          options,
                          g_new0(struct swept_job, past->job_count + 1),
                          .meters = cap_meters_new(past),
                          line_of_class,
                          lines,
                          with_room,
                          .judgments_in_hand = JUDGMENTS_IN_HAND};
    room_init(&sweep.room, past);
    for (uint32_t pool = 0; pool < past->pool_count; pool++)
        sweep.arrivals[pool].jobs = bitset_new((int32_t)past->job_count);
    run_instants(&sweep);
    heed_excuses(&sweep);
    for (uint32_t pool = 0; pool < past->pool_count; pool++)
        g_free(sweep.arrivals[pool].jobs);
    room_release(&sweep.room);
    cap_meters_release(&sweep.meters);
    return sweep.jobs;
}

int64_t swept_held_until_s(const struct swept_job *job, unsigned signs)
{
    int64_t until_s = TIME_NONE;
    for (enum hold_sign sign = 0; sign < SIGN_COUNT; sign++)
        if (signs & 1U << sign)
            until_s = MAX(until_s, job->held_until_s[sign]);
    return until_s;
}

unsigned sure_signs(const struct policy *policy)
{
    if (policy->scheduling.backfill == BACKFILL_NONE)
        return 1U << SIGN_ALONE;
    if (policy->scheduling.estimates != ESTIMATES_REQUESTED)
        return 1U << SIGN_ALONE | 1U << SIGN_HOLE;
    return 1U << SIGN_ALONE | 1U << SIGN_UNBOOKED | 1U << SIGN_HOLE;
}

int64_t swept_last_room_s(const struct past *past, const struct swept_job *job)
{
    return swept_held_until_s(job, sure_signs(past->policy)) - 1;
}

uint32_t *sweep_held_jobs(const struct past *past, const struct swept_job *swept, size_t *count)
{
    struct timed_index *items = g_new(struct timed_index, past->started_count + 1);
    *count = 0;
    for (uint32_t i = 0; i < past->job_count; i++)
        if (past->jobs[i].class && swept_last_room_s(past, &swept[i]) >= past->jobs[i].eligible_s)
            items[(*count)++] = (struct timed_index){swept_last_room_s(past, &swept[i]), i};
    return indices_by_time(items, *count);
}
