/* How each job of a workload fared, in a replay or in the history itself. */
#pragma once

#include "engine/engine.h"
#include "replay/run_log.h"

struct outcome {
    int64_t submit_s;
    int64_t wait_s;     /* until its last run, like the run time */
    int64_t runtime_s;  /* these two count only if it finished */
    int64_t memory_mib; /* that this run held, like the next two */
    int32_t cpus;
    int32_t gpus;
    double cpu_s; /* of all its runs, like the next three */
    double charge;
    double money;
    int32_t near_misses;
    bool finished; /* else it was refused, cancelled or left waiting */
    bool new_work;
    bool is_extra_run; /* it adds to hours and costs, and is no job */
    /* What applied to it; NULL if it never ran, and in a history. */
    const char *account;
    const char *partition;
    const char *qos;
};

static inline bool outcome_has_wait(const struct outcome *outcome)
{
    return outcome->finished && !outcome->is_extra_run;
}

typedef struct outcomes {
    struct outcome *jobs; /* one for each of the workload's records */
    size_t count;
    int64_t cluster_cpus;
    GStringChunk *strings;
    struct run_log *log; /* of a record; a replay fills one that it is given */
    bool is_recorded;    /* so costs and near misses are not known */
} Outcomes;

/* Empty, for a replay to fill: see struct replay_options. */
struct outcomes *outcomes_new(const struct workload *workload, int64_t cluster_cpus);
void outcomes_free(struct outcomes *outcomes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcomes, outcomes_free)

/* Takes note of ACTION_END or ACTION_REFUSE, for the record at `index`. */
void outcomes_add(struct outcomes *outcomes, size_t index, const struct action *action,
                  int64_t submit_s, bool new_work);
/* How far its wait is from the one that the record shows; 0 if it lacks either. */
double outcome_error_s(const struct outcome *outcome, const struct workload_job *record);

/* What really happened. A job with no recorded start counts as
 * unfinished. NULL if none has one. */
struct outcomes *outcomes_recorded(const struct workload *workload, int64_t cluster_cpus);
