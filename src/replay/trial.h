/* One of several replays that share a workload, which none of them changes. */
#pragma once

#include "formats/json.h"
#include "replay/adjustments.h"
#include "replay/outcomes.h"
#include "replay/variation.h"

/* A workload with jobs of its own. It borrows all else from the one that it was made from. */
typedef struct workload WorkloadCopy;

/* Of the first `count` records. */
WorkloadCopy workload_copy(const struct workload *workload, size_t count);
WorkloadCopy workload_slice(const struct workload *workload, struct job_range range);
/* The schedule as it was recorded, which is not for replay: before each job of a prepared workload
 * come its requeues, and each run has its own eligibility. Its jobs must not be changed. */
WorkloadCopy workload_runs(const struct workload *workload);
void workload_copy_clear(WorkloadCopy *copy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkloadCopy, workload_copy_clear)

#define REPEATS_MAX 30

typedef struct trial {
    struct policy *policy;
    bool is_flat;

    /* These may be set before it is run. */
    const struct adjustments *adjustments; /* made to the jobs; time limits are then cut too */
    const struct window *judged;           /* that its summary keeps to */
    bool has_feedback;
    bool skips_near_misses; /* as repeats always do */
    double most_error_s;    /* see struct replay_options */
    bool logs_runs;         /* in its outcomes */
    bool tells_causes;      /* of waiting, in its summary */

    /* Set by trial_run. */
    struct outcomes *outcomes;
    json_t *summary;
    bool lost_hardware; /* see workload_flatten */
    /* Set by trial_repeat, and NULL after the last. */
    struct outcomes *repeats[REPEATS_MAX + 1];
} Trial;

/* So many, zeroed. The array clears them. */
GArray *trials_new(size_t count);

/* Builds the policy. Policy sources are for one thread, so call this before the workers start. */
bool trial_init(struct trial *trial, const struct variation *variation,
                const struct policy_source *source, const struct workload *workload,
                GError **error);
void trial_clear(struct trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* The jobs as the trial's cluster takes them: `workload` itself, or a flattened copy in `flat`,
 * which starts zeroed. */
const struct workload *trial_workload(const struct trial *trial, const struct workload *workload,
                                      WorkloadCopy *flat);
/* The workload is prepared for replay, and not flattened. Safe on any thread. */
bool trial_run(struct trial *trial, const struct workload *workload, GError **error);

/* Replays it again, with the arrivals moved a little; in the same way for each `repeat`, from 0,
 * whatever the policy. Safe beside trial_run and other repeats. */
bool trial_repeat(struct trial *trial, const struct workload *workload, size_t repeat,
                  GError **error);
/* How many suit a history of this length. */
int32_t trial_usual_repeats(const struct workload *workload);

/* A guess at how long the replay takes, beside others of the same workload. */
double trial_effort(const struct trial *trial);
