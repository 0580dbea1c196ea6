#include "base/size.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "daemon/core/site_policy.h"
#include "formats/policy_file.h"
#include "model/access.h"
#include "model/policy_index.h"
#include "os/machine.h"

extern const struct command command_check;

static json_t *describe_hardware(const struct policy *policy)
{
    int64_t memory_mib = 0;
    int64_t gpus = 0;
    for (int32_t i = 0; i < policy->node_count; i++) {
        memory_mib += policy->nodes[i].hardware->memory_mib;
        gpus += hardware_gpus(policy->nodes[i].hardware);
    }
    return json_pack("{si sI sI sI}", "nodes", policy->node_count, "cpus",
                     (json_int_t)policy_cpu_count(policy), "memory_mib", (json_int_t)memory_mib,
                     "gpus", (json_int_t)gpus);
}

/* For arrays of structs whose first member is the name. */
static json_t *names_of(const void *entries, size_t entry_size, int32_t count)
{
    json_t *names = json_array();
    for (int32_t i = 0; i < count; i++) {
        const char *const *name = (const void *)((const char *)entries + (size_t)i * entry_size);
        /* A rule that caps several resource types has several entries. */
        if (g_strcmp0(json_string_value(json_array_get(names, json_array_size(names) - 1)),
                      *name) != 0)
            json_array_append_new(names, json_text(*name));
    }
    return names;
}

#define NAMES_OF(entries, count) names_of(entries, sizeof *(entries), count)

static json_t *describe(const char *name, const struct policy *policy)
{
    json_t *weights = json_object();
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        json_object_set_new(weights, factor_name(factor),
                            json_figure(policy->priority.weights[factor]));
    json_t *summary = json_pack("{so sb}", "policy", json_text(name), "valid", true);
    json_object_update_new(summary, describe_hardware(policy));
    json_object_update_new(
        summary,
        json_pack("{so so so so so so so so}", "partitions",
                  NAMES_OF(policy->partitions, policy->partition_count), "default_partition",
                  json_text(policy->partitions[policy->default_partition].name), "accounts",
                  NAMES_OF(policy->accounts, policy->account_count), "qos",
                  NAMES_OF(policy->qos, policy->qos_count), "limits",
                  NAMES_OF(policy->limits, policy->limit_count), "reservations",
                  NAMES_OF(policy->reservations, policy->reservation_count), "licenses",
                  NAMES_OF(policy->licenses, policy->license_count), "weights", weights));
    return summary;
}

static void print_names(const json_t *summary, const char *key, const char *if_none)
{
    const size_t most_shown = 8;
    const json_t *names = json_object_get(summary, key);
    size_t count = json_array_size(names);
    g_autoptr(GString) text = g_string_new(count ? "" : if_none);
    for (size_t i = 0; i < MIN(count, most_shown); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               json_string_value(json_array_get(names, i)));
    if (count > most_shown)
        g_string_append_printf(text, " and %zu more", count - most_shown);
    print_line("  %-13s %s", key, text->str);
}

static void print_hardware(const json_t *summary)
{
    if (!json_integer_at(summary, "nodes")) {
        print_line("  %-13s %s", "nodes", "not listed: this machine, or the trace's pool");
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, with %s CPUs",
                    number_format(json_number_at(summary, "nodes"), 0).text,
                    number_format(json_number_at(summary, "cpus"), 0).text);
    if (json_integer_at(summary, "memory_mib"))
        g_string_append_printf(text, ", %s of memory",
                               size_format(json_integer_at(summary, "memory_mib")).text);
    if (json_integer_at(summary, "gpus"))
        g_string_append_printf(text, ", %s GPUs",
                               number_format(json_number_at(summary, "gpus"), 0).text);
    print_line("  %-13s %s", "nodes", text->str);
}

static void print_weights(const struct policy *policy)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        if (policy->priority.weights[factor] != 0)
            g_string_append_printf(text, "%s%s %.15g", text->len ? ", " : "", factor_name(factor),
                                   policy->priority.weights[factor]);
    print_line("  %-13s %s", "weights", text->len ? text->str : "none: order of arrival");
}

static void warn_of_unused_nodes(const struct policy *policy)
{
    g_autofree struct bitset *unused = policy_node_set(policy, NULL, NULL);
    for (int32_t i = 0; i < policy->partition_count && bitset_next(unused, 0) >= 0; i++) {
        if (policy->partitions[i].route)
            continue;
        g_autofree struct bitset *used = policy_node_set(policy, policy->partitions[i].nodes, NULL);
        bitset_remove_all(unused, used);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    policy_append_host_list(policy, unused, list);
    if (list->len > 0)
        command_warn("no partition has %.500s, so no job can run there; give those nodes "
                     "`partitions: [NAME]`",
                     list->str);
}

/* A QOS's priority also orders the victims of preemption. */
static void warn_of_unweighted_priorities(const struct policy *policy)
{
    const double *weights = policy->priority.weights;
    if (policy->index->top_qos_priority > 0 && weights[FACTOR_QOS] == 0 &&
        !preempts_by_qos(policy) && !preempts_by_partition(policy))
        command_warn("a QOS's `priority` changes nothing while `priority.weights.qos` is 0");
    if (policy->index->top_partition_priority > 0 && weights[FACTOR_PARTITION] == 0)
        command_warn(
            "a partition's `priority` changes nothing while `priority.weights.partition` is 0");
}

/* Other policies of several nodes are more likely for a replay or for Slurm. */
static void warn_of_what_is_not_here(const struct policy *policy)
{
    g_autofree char *host = machine_name_for(g_get_host_name());
    g_autofree char *notice = site_policy_local_notice(policy);
    if (notice && policy_node_index(policy, host) >= 0)
        command_warn("%s", notice);
}

static int run(int argc, char **argv)
{
    g_auto(GStrv) overrides = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {SET_OPTION(&overrides), JSON_OPTION(&as_json), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_check, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc != 2) {
        command_warn("name one policy file or preset, as in `mete check policy.yaml`");
        return ERROR_USAGE;
    }
    g_autoptr(PolicySource) source = policy_source_load(argv[1], (name_list)overrides, &error);
    g_autoptr(Policy) policy = source ? policy_build(source, NULL, &error) : NULL;
    if (!policy)
        return command_report(error);

    warn_of_unused_nodes(policy);
    warn_of_unweighted_priorities(policy);
    warn_of_what_is_not_here(policy);
    g_autoptr(Json) summary = describe(argv[1], policy);
    if (as_json) {
        print_json(summary);
        return 0;
    }
    print_line("%s is valid.", argv[1]);
    print_hardware(summary);
    print_names(summary, "partitions", "");
    print_names(summary, "accounts", "any name, with equal shares");
    print_names(summary, "qos", "");
    print_names(summary, "limits", "none");
    print_names(summary, "reservations", "none");
    print_weights(policy);
    return 0;
}

const struct command command_check = {
    .name = "check",
    .help_section = FOR_OPERATORS,
    .operands = "POLICY",
    .summary = "Check a policy file and sum it up",
    .example = "mete check policy.yaml\nmete check fair --set fairshare.half_life=24h",
    .run = run,
};
