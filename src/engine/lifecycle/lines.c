#include "engine/lifecycle/lines.h"

#include "engine/lifecycle/actions.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

/* Places that no job_arrival() has, between one id's and the next's. */
#define PLACES_AT_THE_BACK 190000
/* An account gets the machine through backfill too, so overdue jobs may take only a part of its
 * due. */
#define REPAYMENT_MARGIN 4

struct line {
    struct pointers jobs; /* a heap, with the oldest first */
    struct job *first;
    int64_t left_id; /* of the first, if that has left since the line was settled; else 0 */
    bool is_unsettled;
};

struct lines {
    GHashTable *by_user;
    struct pointers unsettled;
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
    lines->by_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, line_free);
    return lines;
}

void lines_free(struct lines *lines)
{
    if (!lines)
        return;
    g_hash_table_unref(lines->by_user);
    pointers_release(&lines->unsettled);
    g_free(lines);
}

static struct line *line_of(struct lines *lines, const struct job *job)
{
    struct applicant *applicant = job->job_class->applicant;
    if (!applicant->line)
        applicant->line = g_hash_table_lookup(lines->by_user, applicant->who.user);
    if (!applicant->line) {
        applicant->line = g_new0(struct line, 1);
        g_hash_table_insert(lines->by_user, g_strdup(applicant->who.user), applicant->line);
    }
    return applicant->line;
}

static void unsettle(struct lines *lines, struct line *line)
{
    if (!line->is_unsettled)
        pointers_add(&lines->unsettled, line);
    line->is_unsettled = true;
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

void lines_join(struct engine *engine, struct job *job)
{
    queue_add(engine, job);
    if (!engine->lines)
        return;
    struct line *line = line_of(engine->lines, job);
    sift(&line->jobs, job, pointers_add(&line->jobs, job));
    job->is_in_line = true;
    /* One that is back at once, changed or with its start taken back, has lost nothing. */
    if (line->left_id == job->id && job->line_place == 0) {
        job->is_first_in_line = true;
        line->first = job;
        line->left_id = 0;
    }
    unsettle(engine->lines, line);
}

void lines_leave(struct engine *engine, struct job *job)
{
    queue_remove(engine, job);
    if (!job->is_in_line)
        return;
    struct line *line = line_of(engine->lines, job);
    struct job *last = pointers_remove(&line->jobs, job->line_place);
    if (last != job)
        sift(&line->jobs, last, job->line_place);
    job->is_in_line = false;
    if (!job->is_first_in_line)
        return;
    job->is_first_in_line = false;
    line->first = NULL;
    line->left_id = job->id;
    unsettle(engine->lines, line);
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

static void settle(struct engine *engine, struct line *line)
{
    struct job *oldest = line->jobs.count > 0 ? line->jobs.items[0] : NULL;
    if (line->first && line->first != oldest)
        set_standing(engine, line->first, false, TIME_NONE);
    if (oldest && oldest != line->first)
        set_standing(engine, oldest, true, line->left_id ? engine->now_s : TIME_NONE);
    *line = (struct line){line->jobs, oldest};
}

bool lines_settle(struct engine *engine)
{
    struct lines *lines = engine->lines;
    if (!lines)
        return false;
    for (guint i = 0; i < lines->unsettled.count; i++)
        settle(engine, lines->unsettled.items[i]);
    lines->unsettled.count = 0;
    bool has_reordered = lines->has_reordered;
    lines->has_reordered = false;
    return has_reordered;
}

/* How long the other accounts need the machine in order to get their due for this run. */
static int64_t repayment_s(struct engine *engine, const struct job *job)
{
    double share =
        fairshare_account_share(engine->fairshare, job->job_class->applicant->share_holder);
    double machine_s = (double)job->running->allocation.cpus *
                       (double)job->job_class->demand.estimate_s /
                       (double)engine->planner->cluster->cpus;
    return (int64_t)MIN(REPAYMENT_MARGIN * machine_s * (1 - share) / MAX(share, 1e-6), YEAR_S);
}

/* Overdue jobs pass all shares, so an account with many users could live on them. Each that starts
 * therefore sets the clocks of its account's other lines back. */
void lines_note_start(struct engine *engine, const struct job *job)
{
    if (!engine->lines || !job->started_overdue || engine->policy->account_count == 0)
        return;
    int64_t delay_s = repayment_s(engine, job);
    GHashTableIter lines;
    void *line = NULL;
    g_hash_table_iter_init(&lines, engine->lines->by_user);
    while (delay_s > 0 && g_hash_table_iter_next(&lines, NULL, &line)) {
        struct job *first = ((struct line *)line)->first;
        if (first &&
            g_str_equal(first->job_class->applicant->who.account, job->running->run.account))
            set_standing(
                engine, first, true,
                MAX(estimates_clock_s(first), engine->now_s - engine->estimates->overdue_after_s) +
                    delay_s);
    }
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
