#include "engine/query/standing.h"

/* Following a link is far cheaper than working out a priority. */
#define STRIDE 64

struct standing standing_of(struct engine *engine, const struct job *job)
{
    return (struct standing){rank_of_job(job), priority_key(engine, job), job->arrival};
}

bool standing_is_like(const struct job *a, const struct job *b)
{
    return a->progress.eligible_s == b->progress.eligible_s && rank_of_job(a) == rank_of_job(b) &&
           !a->is_first_in_line && !b->is_first_in_line;
}

bool standing_is_before(struct standing a, struct standing b)
{
    if (a.rank != b.rank)
        return a.rank < b.rank;
    return a.key != b.key ? a.key < b.key : a.arrival < b.arrival;
}

static bool is_ahead(struct engine *engine, const struct job *job, struct standing standing)
{
    return job && standing_is_before(standing_of(engine, job), standing);
}

static const struct job *stride_after(const struct job *job)
{
    for (int i = 0; job && i < STRIDE; i++)
        job = job->next;
    return job;
}

guint standing_count_ahead(struct engine *engine, const struct class_queue *queue,
                           struct standing standing)
{
    const struct job *job = queue->first;
    if (!is_ahead(engine, job, standing))
        return 0;
    if (is_ahead(engine, queue->last, standing))
        return queue->count;
    guint count = 0;
    for (const struct job *far; is_ahead(engine, far = stride_after(job), standing); job = far)
        count += STRIDE;
    for (; is_ahead(engine, job, standing); job = job->next)
        count++;
    return count;
}
