#include "daemon/core/site_policy.h"

#include "base/text.h"
#include "os/gpus.h"
#include "os/machine.h"
#include "store/cluster.h"

#include <inttypes.h>

static int64_t declared_gpus(const struct policy *policy)
{
    int64_t count = 0;
    for (int32_t i = 0; i < policy->node_count; i++)
        count += hardware_gpus(policy->nodes[i].hardware);
    return count;
}

/* Where no driver tells of any, GPUs are only counted, and any number will do. */
static bool lacks_gpus(const struct machine *machine, const struct policy *policy)
{
    return machine->gpus->len > 0 && declared_gpus(policy) > hardware_gpus(&machine->hardware);
}

static bool check_excluded_gpus(const struct policy *policy, const struct machine *machine,
                                GError **error)
{
    int64_t number = 0;
    for (name_list name = policy->local.exclude_gpus; *name; name++)
        if (!gpu_named(machine->gpus, *name) &&
            (machine->gpus->len > 0 || !text_to_integer(*name, 0, INT32_MAX, &number, NULL)))
            return failure(error,
                           "local.exclude_gpus: this machine has no GPU `%s`; give its "
                           "number or its UUID",
                           *name);
    return !lacks_gpus(machine, policy) ||
           failure(error,
                   "local.exclude_gpus leaves %d GPUs, and `nodes` declares more; count "
                   "only those that remain",
                   hardware_gpus(&machine->hardware));
}

/* The machine is wanted for a policy without nodes, and for one that leaves GPUs out. */
struct policy *site_policy_build(const struct policy_source *source, GError **error)
{
    struct policy_setting setting = {.live = true};
    bool has_nodes = policy_source_has_nodes(source);
    g_autoptr(Machine) machine = has_nodes ? NULL : machine_discover(error);
    if (!has_nodes && !machine)
        return NULL;
    struct node node = {machine ? machine->name : NULL, machine ? &machine->hardware : NULL};
    setting.default_node = machine ? &node : NULL;
    g_autoptr(Policy) policy = policy_build(source, &setting, error);
    if (!policy || !policy->local.exclude_gpus)
        return g_steal_pointer(&policy);

    if (!machine && !(machine = machine_discover(error)))
        return NULL;
    gpus_count(machine->gpus, machine->visible_gpus, policy->local.exclude_gpus,
               &machine->hardware);
    g_autoptr(Policy) without = policy_build(source, &setting, error);
    return without && check_excluded_gpus(without, machine, error) ? g_steal_pointer(&without)
                                                                   : NULL;
}

char *site_policy_read(const char *name, const char *cluster, char **origin, GError **error)
{
    g_autoptr(PolicySource) source = policy_source_load(name, NULL, error);
    g_autofree char *text = source ? policy_source_text(source) : NULL;
    if (!source || !policy_source_underlay(source, cluster, error))
        return NULL;
    g_autoptr(Policy) policy = site_policy_build(source, error);
    if (!policy)
        return NULL;
    *origin = policy_is_preset(name) ? g_strdup(name) : g_canonicalize_filename(name, NULL);
    return g_steal_pointer(&text);
}

static struct policy_source *parse(const char *text, GError **error)
{
    return policy_source_parse(text ? text : "", "the scheduler's policy", NULL, error);
}

char *site_policy_over_cluster(const char *text, const char *cluster, GError **error)
{
    if (!cluster)
        return g_strdup(text ? text : "");
    g_autoptr(PolicySource) source = parse(text, error);
    return source && policy_source_underlay(source, cluster, error) ? policy_source_text(source)
                                                                    : NULL;
}

struct policy *site_policy_from_text(const char *text, GError **error)
{
    g_autoptr(PolicySource) source = parse(text, error);
    return source ? site_policy_build(source, error) : NULL;
}

static bool read_and_remember(struct store *store, const char *name, GError **error)
{
    g_autofree char *origin = NULL;
    g_autofree char *cluster = site_policy_cluster(store);
    g_autofree char *text = site_policy_read(name, cluster, &origin, error);
    if (text)
        site_policy_remember(store, origin, text);
    return text != NULL;
}

/* A pipe that the policy once came through would now give nothing, or never end. */
static bool check_rereadable(const char *origin, GError **error)
{
    return !g_path_is_absolute(origin) || g_file_test(origin, G_FILE_TEST_IS_REGULAR) ||
           failure(error, "%s is no longer there", origin);
}

bool site_policy_choose(struct store *store, const char *name, GPtrArray *notices, GError **error)
{
    g_autofree char *origin = site_policy_origin(store);
    if (name || !origin)
        return read_and_remember(store, name ? name : DEFAULT_POLICY, error);
    g_autoptr(GError) cause = NULL;
    if (!check_rereadable(origin, &cause) || !read_and_remember(store, origin, &cause))
        g_ptr_array_add(notices, g_strdup_printf("%s; going on with the policy as it was last read",
                                                 cause->message));
    return true;
}

void site_policy_remember(struct store *store, const char *origin, const char *text)
{
    settings_set(store, "policy_origin", origin);
    settings_set(store, "policy_text", text);
}

char *site_policy_origin(struct store *store)
{
    return settings_get(store, "policy_origin");
}

char *site_policy_text(struct store *store)
{
    return settings_get(store, "policy_text");
}

void site_policy_remember_cluster(struct store *store, const char *cluster)
{
    settings_set(store, "slurm_cluster", cluster);
}

char *site_policy_cluster(struct store *store)
{
    return settings_get(store, "slurm_cluster");
}

char *site_policy_in_force(struct store *store, GError **error)
{
    g_autofree char *text = site_policy_text(store);
    g_autofree char *cluster = site_policy_cluster(store);
    return site_policy_over_cluster(text, cluster, error);
}

static char *host_notice(const struct policy *policy)
{
    if (policy->node_count < 2)
        return NULL;
    g_autofree char *host = machine_name_for(g_get_host_name());
    const char *other = policy->nodes[g_str_equal(policy->nodes[0].name, host)].name;
    return g_strdup_printf("jobs for node %s would run on this machine, %s, as those of every node "
                           "do; only --backend slurm reaches other hosts",
                           other, host);
}

static char *gpu_notice(const struct policy *policy)
{
    g_autoptr(Machine) machine = declared_gpus(policy) > 0 ? machine_discover(NULL) : NULL;
    if (!machine || !lacks_gpus(machine, policy))
        return NULL;
    return g_strdup_printf("`nodes` declares %" PRId64 " GPUs and this machine has %d, so a job "
                           "that is given another has no card; declare only those that are there",
                           declared_gpus(policy), hardware_gpus(&machine->hardware));
}

char *site_policy_local_notice(const struct policy *policy)
{
    g_autofree char *hosts = host_notice(policy);
    g_autofree char *gpus = gpu_notice(policy);
    return hosts && gpus ? g_strconcat(hosts, "; and ", gpus, NULL)
                         : g_strdup(hosts ? hosts : gpus);
}
