#include "engine/lifecycle/lines.h"

#include "engine/fairshare/burden.h"
#include "engine/fairshare/competitors.h"
#include "engine/lifecycle/actions.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

/* Places that no job_arrival() has, between one id's and the next's. */
#define PLACES_AT_THE_BACK 190000

/* What has happened to a line since it was settled. */
struct line_news {
    bool has_lost_first;
    int64_t left_id;      /* of that first, while it may come back to its place; else 0 */
    int64_t head_start_s; /* that it has left to the next */
    bool has_newcomer;    /* the oldest has become eligible */
    bool is_unsettled;
};

struct line {
    int32_t partition_index;
    const struct qos *qos;
    struct line *next_of_user;
    struct pointers jobs; /* a heap, with the oldest first */
    struct job *first;
    struct line_news news;
};

struct lines {
    GPtrArray *all;
    GHashTable *by_user;     /* the first of each one's list */
    int32_t *waiting_counts; /* by partition: the lines that have jobs */
    /* From a struct account to a set of lines, among them each whose clock has yet to begin. */
    GHashTable *set_back;
    struct pointers unsettled;
    struct pointers newcomers; /* of the last settling */
    bool has_reordered;
};

static void line_free(void *data)
{
    pointers_release(&((struct line *)data)->jobs);
    g_free(data);
}

struct lines *lines_new(const struct policy *policy)
{
    if (!policy->priority.overdue.only_first_in_line ||
        policy->priority.weights[FACTOR_URGENCY] == 0)
        return NULL;
    struct lines *lines = g_new0(struct lines, 1);
    lines->all = g_ptr_array_new_with_free_func(line_free);
    lines->by_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lines->waiting_counts = g_new0(int32_t, policy->partition_count);
    lines->set_back = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return lines;
}

void lines_free(struct lines *lines)
{
    if (!lines)
        return;
    g_ptr_array_unref(lines->all);
    g_hash_table_unref(lines->by_user);
    g_free(lines->waiting_counts);
    g_hash_table_unref(lines->set_back);
    pointers_release(&lines->unsettled);
    pointers_release(&lines->newcomers);
    g_free(lines);
}

static struct line *find_or_add(struct lines *lines, const struct applicant *applicant)
{
    struct line *first = g_hash_table_lookup(lines->by_user, applicant->who.user);
    for (struct line *line = first; line; line = line->next_of_user)
        if (line->partition_index == applicant->partition_index && line->qos == applicant->qos)
            return line;
    struct line *line = g_new(struct line, 1);
    *line = (struct line){applicant->partition_index, applicant->qos, first};
    g_ptr_array_add(lines->all, line);
    g_hash_table_insert(lines->by_user, g_strdup(applicant->who.user), line);
    return line;
}

static struct line *line_of(const struct engine *engine, const struct job *job)
{
    struct applicant *applicant = job->job_class->applicant;
    if (!applicant->line)
        applicant->line = find_or_add(engine->lines, applicant);
    return applicant->line;
}

static void unsettle(struct lines *lines, struct line *line)
{
    if (!line->news.is_unsettled)
        pointers_add(&lines->unsettled, line);
    line->news.is_unsettled = true;
}

static bool is_older(const struct job *a, const struct job *b)
{
    return a->progress.eligible_s != b->progress.eligible_s
               ? a->progress.eligible_s < b->progress.eligible_s
               : a->arrival < b->arrival;
}

/* Moves the job from this place of the heap to its own. Jobs leave from anywhere in a line, so each
 * knows its place, which those of a min_heap do not. */
static void sift(struct pointers *heap, struct job *job, guint place)
{
    struct job **jobs = (struct job **)heap->items;
    for (; place > 0 && is_older(job, jobs[(place - 1) / 2]); place = (place - 1) / 2)
        (jobs[place] = jobs[(place - 1) / 2])->line_place = place;
    for (guint child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && is_older(jobs[child + 1], jobs[child]);
        if (!is_older(jobs[child], job))
            break;
        (jobs[place] = jobs[child])->line_place = place;
    }
    (jobs[place] = job)->line_place = place;
}

void lines_join(struct engine *engine, struct job *job, bool is_newly_eligible)
{
    queue_add(engine, job);
    if (!engine->lines)
        return;
    struct line *line = line_of(engine, job);
    sift(&line->jobs, job, pointers_add(&line->jobs, job));
    job->is_in_line = true;
    engine->lines->waiting_counts[line->partition_index] += line->jobs.count == 1;
    line->news.has_newcomer |= is_newly_eligible && job->line_place == 0;
    /* One that is back at once, cut down or with its start taken back, has lost nothing. */
    if (line->news.left_id == job->id && job->line_place == 0 && !is_newly_eligible) {
        job->is_first_in_line = true;
        line->first = job;
        line->news.has_lost_first = false;
        line->news.left_id = 0;
    }
    unsettle(engine->lines, line);
}

void lines_leave(struct engine *engine, struct job *job)
{
    queue_remove(engine, job);
    if (!job->is_in_line)
        return;
    struct line *line = line_of(engine, job);
    struct job *last = pointers_remove(&line->jobs, job->line_place);
    if (last != job)
        sift(&line->jobs, last, job->line_place);
    job->is_in_line = false;
    engine->lines->waiting_counts[line->partition_index] -= line->jobs.count == 0;
    if (!job->is_first_in_line)
        return;
    job->is_first_in_line = false;
    line->first = NULL;
    line->news.has_lost_first = true;
    line->news.left_id = job->id;
    unsettle(engine->lines, line);
}

static const struct account *account_of(const struct engine *engine, const struct job *job)
{
    return policy_account(engine->policy, job->job_class->applicant->who.account);
}

bool lines_are_siblings(const struct engine *engine, const struct job *a, const struct job *b)
{
    return g_str_equal(a->job_class->applicant->who.account,
                       b->job_class->applicant->who.account) &&
           island_of_job(engine, a) == island_of_job(engine, b);
}

guint lines_count(const struct engine *engine)
{
    return engine->lines->all->len;
}

struct job *lines_first_at(const struct engine *engine, guint index)
{
    return ((struct line *)engine->lines->all->pdata[index])->first;
}

int32_t lines_count_beside(const struct engine *engine, const struct job *job)
{
    const int32_t *islands = engine->planner->cluster->partition_islands;
    int32_t count = 0;
    for (int32_t i = 0; i < engine->policy->partition_count; i++)
        count += islands[i] == island_of_job(engine, job) ? engine->lines->waiting_counts[i] : 0;
    return count;
}

static const struct line *lines_of_owner(const struct engine *engine, const struct job *job)
{
    return g_hash_table_lookup(engine->lines->by_user, job_user(job));
}

bool lines_owner_has_several(const struct engine *engine, const struct job *job)
{
    int count = 0;
    for (const struct line *line = lines_of_owner(engine, job); line; line = line->next_of_user)
        count += line->jobs.count > 0;
    return count > 1;
}

const struct job *lines_next_of_owner(const struct engine *engine, const struct job *job,
                                      const struct job *last)
{
    const struct line *line =
        last ? line_of(engine, last)->next_of_user : lines_of_owner(engine, job);
    while (line && !line->first)
        line = line->next_of_user;
    return line ? line->first : NULL;
}

bool lines_owner_is_heavy(struct engine *engine, const struct job *job)
{
    int32_t holder = job->job_class->applicant->share_holder;
    return holder_part_of_all_usage(engine->fairshare, holder, 0, engine->now_s) > HEAVY_PART;
}

static void list_if_set_back(struct engine *engine, const struct job *first)
{
    if (estimates_clock_s(first) <= engine->now_s)
        return;
    const struct account *account = account_of(engine, first);
    GHashTable *set = g_hash_table_lookup(engine->lines->set_back, account);
    if (!set)
        g_hash_table_insert(engine->lines->set_back, (void *)account,
                            set = g_hash_table_new(NULL, NULL));
    g_hash_table_add(set, line_of(engine, first));
}

/* Sets where the job stands, and has the queue sort it anew. */
static void set_standing(struct engine *engine, struct job *job, bool is_first, int64_t first_s)
{
    bool was_overdue = estimates_overdue_s(engine, job) <= engine->now_s;
    job->is_first_in_line = is_first;
    if (first_s > MAX(job->details->first_in_line_s, job->progress.eligible_s)) {
        job_own_details(job)->first_in_line_s = first_s;
        engine_act_remember(engine, job);
    }
    fit_group_loosen(job->job_class->fit_group, job->class_queue);
    int64_t overdue_s = estimates_overdue_s(engine, job);
    if (overdue_s > engine->now_s)
        engine->next_overdue_s = MIN(engine->next_overdue_s, overdue_s);
    if (was_overdue != (overdue_s <= engine->now_s)) {
        engine->queue_change_count++;
        engine->lines->has_reordered = true;
    }
}

void lines_note_update(struct engine *engine, struct job *job, const struct job_class *old_class)
{
    const struct applicant *applicant = job->job_class->applicant;
    if (!engine->lines || !old_class ||
        (old_class->applicant->partition == applicant->partition &&
         old_class->applicant->qos == applicant->qos &&
         old_class->applicant->share_holder == applicant->share_holder))
        return;
    job_own_details(job)->first_in_line_s = MAX(job->details->first_in_line_s, engine->now_s);
    engine_act_remember(engine, job);
    struct line *line = line_of(engine, job);
    line->news.has_newcomer = true;
    line->news.left_id = 0;
    unsettle(engine->lines, line);
}

/* Returns the line's first, if that has only now got there. */
static struct job *settle(struct engine *engine, struct line *line)
{
    struct job *oldest = line->jobs.count > 0 ? line->jobs.items[0] : NULL;
    bool is_new = oldest != line->first && (line->news.has_lost_first || line->news.has_newcomer);
    if (line->first && line->first != oldest)
        set_standing(engine, line->first, false, TIME_NONE);
    if (oldest && oldest != line->first)
        set_standing(engine, oldest, true,
                     line->news.has_lost_first ? engine->now_s - line->news.head_start_s
                                               : TIME_NONE);
    line->first = oldest;
    line->news = (struct line_news){0};
    if (oldest)
        list_if_set_back(engine, oldest);
    return is_new ? oldest : NULL;
}

/* A late clock may be for a debt of its owner's own, which is not the others' to pay. */
static bool may_be_deferred(struct engine *engine, const struct job *first)
{
    int32_t holder = first->job_class->applicant->share_holder;
    double least_burden = lines_owner_has_several(engine, first) ? 1 : BURDEN_OF_THE_FAR_AHEAD;
    return lines_owner_is_heavy(engine, first) ||
           fairshare_own_burden(engine->fairshare, holder, engine->now_s) > least_burden;
}

/* Or it would be overdue before those who were set back, and its start would put them off again. */
static void go_behind_siblings(struct engine *engine, struct job *job)
{
    GHashTable *set = g_hash_table_lookup(engine->lines->set_back, account_of(engine, job));
    if (!set)
        return;
    int64_t latest_s = engine->now_s;
    GHashTableIter lines;
    g_hash_table_iter_init(&lines, set);
    for (void *line = NULL; g_hash_table_iter_next(&lines, &line, NULL);) {
        const struct job *first = ((struct line *)line)->first;
        if (!first || estimates_clock_s(first) <= engine->now_s)
            g_hash_table_iter_remove(&lines);
        else if (lines_are_siblings(engine, first, job) && !may_be_deferred(engine, first))
            latest_s = MAX(latest_s, estimates_clock_s(first));
    }
    if (latest_s == engine->now_s)
        return;
    set_standing(engine, job, true, latest_s);
    list_if_set_back(engine, job);
}

bool lines_settle(struct engine *engine)
{
    struct lines *lines = engine->lines;
    if (!lines)
        return false;
    lines->newcomers.count = 0;
    for (guint i = 0; i < lines->unsettled.count; i++) {
        struct job *newcomer = settle(engine, lines->unsettled.items[i]);
        if (newcomer)
            pointers_add(&lines->newcomers, newcomer);
    }
    for (guint i = 0; i < lines->newcomers.count; i++)
        go_behind_siblings(engine, lines->newcomers.items[i]);
    lines->unsettled.count = 0;
    bool has_reordered = lines->has_reordered;
    lines->has_reordered = false;
    return has_reordered;
}

const struct pointers *lines_newcomers(const struct engine *engine)
{
    return &engine->lines->newcomers;
}

const struct job *lines_follower_of(const struct engine *engine, const struct job *started)
{
    const struct line *line = line_of(engine, started);
    return line->news.left_id == started->id && line->jobs.count > 0 ? line->jobs.items[0] : NULL;
}

void lines_give_head_start(struct engine *engine, const struct job *follower, int64_t head_start_s)
{
    g_assert(head_start_s > 0);
    line_of(engine, follower)->news.head_start_s = head_start_s;
}

void lines_defer(struct engine *engine, struct job *newcomer, int64_t delay_s)
{
    g_assert(newcomer->is_first_in_line && delay_s > 0);
    set_standing(engine, newcomer, true, engine->now_s + delay_s);
    list_if_set_back(engine, newcomer);
}

bool lines_set_back(struct engine *engine, const struct job *job, int64_t delay_s,
                    bool even_overdue)
{
    int64_t just_overdue_s = engine->now_s - engine->estimates->overdue_after_s;
    for (guint i = 0; delay_s > 0 && i < lines_count(engine); i++) {
        struct job *first = lines_first_at(engine, i);
        if (!first || !lines_are_siblings(engine, first, job) ||
            (!even_overdue && estimates_overdue_s(engine, first) <= engine->now_s))
            continue;
        set_standing(engine, first, true, MAX(estimates_clock_s(first), just_overdue_s) + delay_s);
        list_if_set_back(engine, first);
    }
    return lines_settle(engine);
}

/* Jobs that have gone do not count, as a restart would know nothing of them. */
static void find_last_arrival(struct engine *engine)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&engine->jobs);
    engine->last_arrival = 0;
    for (guint i = 0; i < jobs->len; i++)
        engine->last_arrival = MAX(engine->last_arrival, ((struct job *)jobs->pdata[i])->arrival);
    engine->last_arrival_has_gone = false;
}

void lines_send_to_back(struct engine *engine, struct job *job)
{
    if (engine->last_arrival_has_gone)
        find_last_arrival(engine);
    int64_t next_id_arrival = (engine->last_arrival | (job_arrival(1) - 1)) + 1;
    job->arrival = MAX(engine->last_arrival + 1, next_id_arrival - PLACES_AT_THE_BACK);
    engine->last_arrival = job->arrival;
    job->progress.eligible_s = TIME_NONE;
    engine_act_remember(engine, job);
}
