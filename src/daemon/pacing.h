/* Keeps the dear parts of rounds apart, so that a client who writes waits for one of them at most.
 *
 * Those parts are a pass, the turns of readers, and a write that builds the engine anew. After one,
 * the loop rests: it only takes writes, until they stop coming or for as long as the part took. A
 * pass that may be dear waits for a round without writes. On all but a large site no part is dear,
 * and every round has them all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct pacing {
    int64_t rest_until_us;
    int64_t rest_limit_us; /* to which writes may prolong it */
    bool readers_are_next; /* they have waited through a pass */
    int64_t passed_us;     /* the beginning of the round after the last that had its pass */
    int64_t passes_are_dear_until_us;
    int64_t round_us;     /* when this one began */
    int64_t round_cpu_us; /* the thread's, by then */
    int64_t pass_cpu_us;  /* and before its pass */
    bool is_resting;      /* in this one, like the next */
    bool has_passed;
};

/* Times are on the monotonic clock, and `cpu_us` is the CPU time of the loop's thread. A round
 * calls these four in order. */
void pacing_begin_round(struct pacing *pacing, int64_t now_us, int64_t cpu_us);
bool pacing_allows_pass(struct pacing *pacing, int64_t now_us, int64_t cpu_us, bool has_writers);
bool pacing_allows_readers(struct pacing *pacing, int64_t cpu_us, bool has_readers);
void pacing_end_round(struct pacing *pacing, int64_t now_us, int64_t cpu_us, bool had_writers);

/* For how long only a write is reason for a round. */
int64_t pacing_rest_us(const struct pacing *pacing, int64_t now_us);
