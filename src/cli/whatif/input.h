/* What `simulate`, `compare` and `tune` replay: job files, or else the scheduler's own history. */
#pragma once

#include "cli/policy_options.h"
#include "replay/variation.h"

/* What messages and tables call it. */
#define OWN_POLICY "the scheduler's policy"

typedef struct replay_input {
    name_list paths;
    const struct job_file_flags *flags;
    const char *state;

    /* Of the scheduler's history. */
    struct job_file_facts facts;
    json_t *setting;
    struct policy *keeper;
    struct site_history site;
} ReplayInput;

/* It borrows the arguments, and must outlive the workload. Clear it even after a failure. */
bool replay_input_open(struct replay_input *input, name_list paths,
                       const struct job_file_flags *flags, const char *state, GError **error);
void replay_input_clear(struct replay_input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReplayInput, replay_input_clear)

/* What stands in for a --policy that is left out: OWN_POLICY, or DEFAULT_POLICY with files. */
const char *replay_input_default_policy(const struct replay_input *input);
/* A preset, a file or OWN_POLICY, on the variation's machine. */
struct policy_source *replay_input_load_policy(const struct replay_input *input,
                                               const struct variation *variation, const char *name,
                                               name_list overrides, GError **error);
struct workload *replay_input_read(const struct replay_input *input,
                                   const struct policy_source *source, GError **error);
