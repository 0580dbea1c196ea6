#include "cli/whatif/recorded.h"

#include "cli/whatif/options.h"
#include "replay/calibration/inference.h"

void recorded_flags_clear(struct recorded_flags *flags)
{
    g_free(flags->policy);
    g_free(flags->cpus);
    g_strfreev(flags->overrides);
    g_free(flags->state);
    job_file_flags_clear(&flags->files);
}

bool recorded_read(struct recorded *recorded, const struct recorded_flags *flags, name_list paths,
                   GError **error)
{
    struct replay_input *input = &recorded->input;
    name_list overrides = (name_list)flags->overrides;
    if (!count_from_flag("--cpus", flags->cpus, NODE_CPUS_MAX, &recorded->pool_cpus, error) ||
        !replay_input_open(input, paths, &flags->files, flags->state, error))
        return false;
    recorded->source =
        flags->policy || !*paths
            ? replay_input_load_policy(input, &(struct variation){0},
                                       flags->policy ? flags->policy : OWN_POLICY, overrides, error)
            : policy_source_parse("", "the policy", overrides, error);
    recorded->workload =
        recorded->source ? replay_input_read(input, recorded->source, error) : NULL;
    if (!recorded->workload)
        return false;
    workload_prepare_replay(recorded->workload, NODE_CPUS_MAX);
    return workload_has_starts(recorded->workload) ||
           failure(error, "no job has a recorded start, so there are no waits to learn from; "
                          "`mete simulate` tells why jobs would wait under a policy");
}

void recorded_clear(struct recorded *recorded)
{
    workload_free(recorded->workload);
    policy_source_free(recorded->source);
    replay_input_clear(&recorded->input);
}
