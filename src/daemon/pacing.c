#include "daemon/pacing.h"

#include <glib.h>

#define DEAR_US (20 * G_TIME_SPAN_MILLISECOND)
/* Enough for a client that has had its answer to make and send the next piece of a long change. */
#define PAUSE_US (8 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_REST_US (250 * G_TIME_SPAN_MILLISECOND)
/* However dear the writes are. */
#define PASS_EVERY_US G_TIME_SPAN_SECOND
/* A cheap pass may only have had little to do. */
#define DEAR_PASS_MEMORY_US G_TIME_SPAN_MINUTE

static bool is_dear(const struct pacing *pacing, int64_t cpu_us)
{
    return cpu_us - pacing->round_cpu_us >= DEAR_US;
}

void pacing_begin_round(struct pacing *pacing, int64_t now_us, int64_t cpu_us)
{
    pacing->round_us = now_us;
    pacing->round_cpu_us = cpu_us;
    pacing->is_resting = now_us < pacing->rest_until_us;
    if (pacing->has_passed)
        pacing->passed_us = now_us;
}

bool pacing_allows_pass(struct pacing *pacing, int64_t now_us, int64_t cpu_us, bool has_writers)
{
    bool is_overdue = !pacing->has_passed && now_us - pacing->passed_us >= PASS_EVERY_US;
    bool has_room =
        !is_dear(pacing, cpu_us) && !(has_writers && now_us < pacing->passes_are_dear_until_us);
    pacing->has_passed =
        !pacing->is_resting && !pacing->readers_are_next && (is_overdue || has_room);
    pacing->pass_cpu_us = cpu_us;
    return pacing->has_passed;
}

/* A reader sees a pass over all that was written before it came. */
bool pacing_allows_readers(struct pacing *pacing, int64_t cpu_us, bool has_readers)
{
    if (pacing->is_resting)
        return false;
    if (pacing->has_passed && cpu_us - pacing->pass_cpu_us >= DEAR_US)
        pacing->passes_are_dear_until_us = pacing->round_us + DEAR_PASS_MEMORY_US;
    bool allows = pacing->readers_are_next || (pacing->has_passed && !is_dear(pacing, cpu_us));
    pacing->readers_are_next = !allows && pacing->has_passed && has_readers;
    return allows;
}

void pacing_end_round(struct pacing *pacing, int64_t now_us, int64_t cpu_us, bool had_writers)
{
    if (!pacing->is_resting && is_dear(pacing, cpu_us)) {
        pacing->rest_limit_us = now_us + MIN(cpu_us - pacing->round_cpu_us, LONGEST_REST_US);
        pacing->rest_until_us = now_us + PAUSE_US;
    } else if (pacing->is_resting && had_writers) {
        pacing->rest_until_us = MIN(now_us + PAUSE_US, pacing->rest_limit_us);
    }
}

int64_t pacing_rest_us(const struct pacing *pacing, int64_t now_us)
{
    return MAX(pacing->rest_until_us - now_us, 0);
}
