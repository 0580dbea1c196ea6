/* A policy that loads must load again from the text that the scheduler keeps of it, and an engine
 * must take it. A first line `#KEY=VALUE` serves as --set. */
#include "formats/policy_file.h"
#include "fuzz/support/input.h"
#include "replay/replay.h"

#include <string.h>

static void replay_some_jobs(struct policy *policy)
{
    g_autoptr(Workload) workload = workload_new();
    for (int32_t cpus = 1; cpus <= 4; cpus++) {
        struct job_record record = job_record_blank();
        record.id = g_string_chunk_insert(workload->strings, (char[]){(char)('0' + cpus), '\0'});
        record.request.user = cpus % 2 ? "ada" : "bob";
        record.submit_s = 1800000000;
        record.runtime_s = HOUR_S;
        record.request.cpus = cpus;
        record.request.time_limit_s = 2 * HOUR_S;
        workload_add(workload, &record);
    }
    workload_prepare_replay(workload, policy_cpu_count(policy));
    summary_free(replay_run(policy, workload, &(struct replay_options){0}, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_autofree char *change = *text == '#' ? g_strndup(text + 1, strcspn(text + 1, "\n")) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(PolicySource) source =
        input_leads_outside(text)
            ? NULL
            : policy_source_parse(text, "input", (const char *[]){change, NULL}, &error);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    const struct hardware machine = {.cores = 4, .threads_per_core = 1};
    const struct policy_setting setting = {&(struct node){"box", &machine}, .default_zone = zone};
    g_autoptr(Policy) policy = source ? policy_build(source, &setting, &error) : NULL;
    if (!policy)
        return 0;

    g_autofree char *kept = policy_source_text(source);
    g_autoptr(Policy) again = policy_from_text(kept, &setting, &error);
    g_assert_no_error(error);
    g_assert(again->node_count == policy->node_count && again->limit_count == policy->limit_count);
    if (policy->node_count <= 100)
        replay_some_jobs(policy);
    return 0;
}
