#include "cli/client.h"
#include "cli/output.h"
#include "cli/slurm_setup/parts.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/readiness.h"
#include "formats/policy_file.h"
#include "formats/slurm/import.h"

char *setup_choose_policy(const char *named, const char *state)
{
    g_autoptr(Json) running = named ? NULL : client_call(state, "policy", NULL, NULL);
    const char *name = running ? json_text_at(running, "origin") : named;
    return g_strdup(name ? name : DEFAULT_POLICY);
}

/* As the scheduler would have it: what the policy leaves unsaid comes from the cluster. */
static struct policy *policy_over_cluster(const char *name, int *release, GError **error)
{
    g_autoptr(PolicySource) source = policy_source_load(name, NULL, error);
    g_autoptr(Json) sections = json_object();
    g_autoptr(Json) states = json_object();
    struct external_traits traits = {0};
    if (!source || !slurm_config_controller(sections, &traits, states, error) ||
        !slurm_config_nodes(sections, &traits, error) ||
        (traits.keeps_accounts && !slurm_config_accounts(sections, &traits, error)))
        return NULL;
    *release = traits.release;
    g_autofree char *cluster = json_to_text(sections);
    return policy_source_underlay(source, cluster, error) ? policy_build(source, NULL, error)
                                                          : NULL;
}

/* The caps of accounts and QOS count only where Slurm enforces them. */
static GPtrArray *tighter_limits(struct slurm_site *running, const struct policy *ours,
                                 GError **error)
{
    if (slurm_enforces(running->cluster, "limits") && !slurm_running_accounts(running, error))
        return NULL;
    g_autoptr(SlurmImport) theirs = slurm_import(running, error);
    return theirs ? slurm_tighter_limits(theirs, ours) : NULL;
}

static void print_list(const char *heading, const GPtrArray *sentences)
{
    if (sentences->len > 0)
        print_line("%s", heading);
    for (guint i = 0; i < sentences->len; i++)
        print_line("  - %s", (const char *)sentences->pdata[i]);
}

static void print_findings(const GPtrArray *lacks, const GPtrArray *advice,
                           const GPtrArray *tighter, const char *policy)
{
    if (lacks->len == 0)
        print_line("The gate works: the cluster is ready for control mode.");
    print_list("For control mode the cluster lacks:", lacks);
    print_list("Worth a change:", advice);
    g_autofree char *heading = g_strdup_printf(
        "Slurm's limits that are tighter than those of policy %s, and so would undo its starts:",
        policy);
    print_list(heading, tighter);
    if (tighter->len == 0)
        print_line("Slurm has no limit that policy %s would run into.", policy);
}

bool setup_check(const char *policy, const char *state, bool probes, bool as_json, GError **error)
{
    g_autofree char *name = setup_choose_policy(policy, state);
    int release = 0;
    g_autoptr(Policy) ours = policy_over_cluster(name, &release, error);
    g_autoptr(SlurmSite) running = ours ? slurm_running_site(error) : NULL;
    if (!running)
        return false;
    g_autoptr(GPtrArray) tighter = tighter_limits(running, ours, error);
    if (!tighter)
        return false;
    g_autoptr(GPtrArray) advice = slurm_site_advice(running);
    g_autoptr(GPtrArray) lacks = slurm_site_lacks(running, advice);
    g_autoptr(GError) fault = NULL;
    bool is_probed = probes && lacks->len == 0 && setup_probe(release, advice, &fault);
    if (fault)
        g_ptr_array_add(lacks, g_strdup(fault->message));
    if (as_json) {
        g_autoptr(Json) findings =
            json_pack("{sb sb so so so so}", "ready", lacks->len == 0, "probed", is_probed, "lacks",
                      json_text_array(lacks), "advice", json_text_array(advice), "policy",
                      json_text(name), "tighter_limits", json_text_array(tighter));
        print_json(findings);
    } else {
        if (is_probed)
            print_line("A probe job waited at the gate, and was let through.");
        print_findings(lacks, advice, tighter, name);
    }
    if (fault)
        return failure(error, "the probe failed, so control mode would not work");
    return lacks->len == 0 ||
           failure(error, "the gate does not work yet; `mete slurm-setup --write DIR --conf "
                          "slurm.conf` writes what it needs");
}
