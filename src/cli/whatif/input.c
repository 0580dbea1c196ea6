#include "cli/whatif/input.h"

#include "cli/client.h"
#include "cli/live_history.h"
#include "daemon/journal/journal_json.h"

static bool read_site(struct replay_input *input, GError **error)
{
    const json_t *machine = json_object_get(input->setting, "machine");
    input->keeper = machine ? policy_from_json(machine, error) : policy_new();
    if (!input->keeper)
        return false;
    const json_t *list = json_object_get(input->setting, "events");
    struct event *events = policy_alloc(input->keeper, json_array_size(list), sizeof *events);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!event_from_json(json_array_get(list, i), input->keeper, &events[i], error))
            return false;
    input->site =
        (struct site_history){machine ? input->keeper->nodes : NULL, events, json_array_size(list)};
    return true;
}

bool replay_input_open(struct replay_input *input, name_list paths,
                       const struct job_file_flags *flags, const char *state, GError **error)
{
    *input = (struct replay_input){paths, flags, state};
    if (!live_history_check_usage(paths, flags, state, error))
        return false;
    return *paths || (live_history_facts(state, &input->facts, error) &&
                      (input->setting = client_call(state, "replay-setting", NULL, error)) &&
                      read_site(input, error));
}

void replay_input_clear(struct replay_input *input)
{
    g_clear_pointer(&input->facts.zone, g_time_zone_unref);
    g_clear_pointer(&input->keeper, policy_unref);
    json_decref(input->setting);
}

const char *replay_input_default_policy(const struct replay_input *input)
{
    return *input->paths ? DEFAULT_POLICY : OWN_POLICY;
}

static struct policy_source *own_policy(const struct replay_input *input, name_list overrides,
                                        GError **error)
{
    const char *text = json_text_at(input->setting, "policy");
    if (text)
        return policy_source_parse(text, OWN_POLICY, overrides, error);
    (void)failure(error, "permission denied: only an operator may read " OWN_POLICY
                         "; name a preset or a file with --policy");
    return NULL;
}

struct policy_source *replay_input_load_policy(const struct replay_input *input,
                                               const struct variation *variation, const char *name,
                                               name_list overrides, GError **error)
{
    g_autoptr(PolicySource) source = !*input->paths && g_str_equal(name, OWN_POLICY)
                                         ? own_policy(input, overrides, error)
                                         : policy_source_load(name, overrides, error);
    return source && variation_swap_machine(variation, source, error) ? g_steal_pointer(&source)
                                                                      : NULL;
}

static void add_record(void *workload, const struct job_record *record,
                       const struct run_cost *cost G_GNUC_UNUSED)
{
    workload_add(workload, record);
}

struct workload *replay_input_read(const struct replay_input *input,
                                   const struct policy_source *source, GError **error)
{
    struct job_file_options options = job_file_options_from(input->flags);
    if (*input->paths)
        return workload_read(source, input->paths, &options, WORKLOAD_TO_REPLAY, error);
    g_autoptr(Workload) workload = workload_new();
    workload->pool_cpus = input->facts.pool_cpus;
    workload->zone = g_time_zone_ref(input->facts.zone);
    workload->site = input->site;
    if (!live_history_read(input->state, add_record, workload, error))
        return NULL;
    if (workload->records->len > 0)
        return g_steal_pointer(&workload);
    (void)failure(error, "the scheduler has run no job yet; name a job file, or `-`");
    return NULL;
}
