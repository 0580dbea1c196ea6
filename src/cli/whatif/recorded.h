/* What `waits` and `calibrate` start from: a history with starts, and what is known of its policy.
 */
#pragma once

#include "cli/client.h"
#include "cli/output.h"
#include "cli/whatif/input.h"

typedef struct recorded_flags {
    char *policy;
    char *cpus;
    GStrv overrides;
    char *state;
    struct job_file_flags files;
    gboolean as_json;
} RecordedFlags;

// clang-format off
#define RECORDED_OPTIONS(flags)                                                                    \
    {"policy", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->policy,                                      \
     "What is known of the policy at the time (default: nothing; with no JOBS, the scheduler's)",  \
     "NAME|FILE"},                                                                                 \
    {"cpus", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->cpus,                                          \
     "The size that the cluster had, in place of the policy's nodes", "N"},                        \
    SET_OPTION(&(flags)->overrides),                                                               \
    JOB_FILE_OPTIONS(&(flags)->files),                                                             \
    STATE_OPTION(&(flags)->state),                                                                 \
    JSON_OPTION(&(flags)->as_json)
// clang-format on

void recorded_flags_clear(struct recorded_flags *flags);

typedef struct recorded {
    struct replay_input input;
    struct policy_source *source;
    struct workload *workload; /* prepared for replay */
    int32_t pool_cpus;
} Recorded;

/* Borrows the arguments. Clear it even after a failure. */
bool recorded_read(struct recorded *recorded, const struct recorded_flags *flags, name_list paths,
                   GError **error);
void recorded_clear(struct recorded *recorded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorded, recorded_clear)
