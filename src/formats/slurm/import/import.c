#include "formats/policy_file.h"
#include "formats/slurm/import/importer.h"

static void omission_free(void *data)
{
    struct slurm_omission *omission = data;
    g_ptr_array_unref(omission->owners);
    g_free(omission);
}

static void association_free(void *data)
{
    struct association *association = data;
    g_clear_pointer(&association->accounts, g_ptr_array_unref);
    g_clear_pointer(&association->users, g_ptr_array_unref);
    g_free(association);
}

static struct importer importer_for(const struct slurm_site *site, struct slurm_import *result)
{
    return (struct importer){
        .site = site,
        .cluster = site->cluster,
        .result = result,
        .out = g_string_new(NULL),
        .omissions_by_text = g_hash_table_new(NULL, NULL),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .nodes = g_array_new(false, false, sizeof(struct site_node)),
        .node_indices = g_hash_table_new(g_str_hash, g_str_equal),
        .partitions = g_array_new(false, false, sizeof(struct site_partition)),
        .partition_names = g_hash_table_new(g_str_hash, g_str_equal),
        .resources = g_hash_table_new(g_str_hash, g_str_equal),
        .slots = g_array_new(false, false, sizeof(struct slot)),
        .qos_names = g_ptr_array_new(),
        .qos_indices = g_hash_table_new(g_str_hash, g_str_equal),
        .associations = g_ptr_array_new_with_free_func(association_free),
        .accounts = g_hash_table_new(g_str_hash, g_str_equal),
    };
}

/* Leaves `out` and `error`. */
static void importer_release(struct importer *importer)
{
    g_hash_table_unref(importer->omissions_by_text);
    g_ptr_array_unref(importer->blocks);
    g_array_unref(importer->nodes);
    g_hash_table_unref(importer->node_indices);
    g_array_unref(importer->partitions);
    g_hash_table_unref(importer->partition_names);
    g_hash_table_unref(importer->resources);
    g_array_unref(importer->slots);
    g_ptr_array_unref(importer->qos_names);
    g_hash_table_unref(importer->qos_indices);
    g_ptr_array_unref(importer->associations);
    g_hash_table_unref(importer->accounts);
}

static void write_heading(struct importer *importer)
{
    const struct slurm_site *site = importer->site;
    const char *name = slurm_value(site->cluster, "ClusterName");
    if (site->nodes->len == 0 && site->partitions->len == 0 && !name)
        (void)failure(&importer->error,
                      "%s has no ClusterName, NodeName or PartitionName; is it "
                      "a slurm.conf?",
                      site->cluster->file);
    put_comment(importer, 0, "The policy of the Slurm cluster %s, from `mete import-policy`.",
                name ? name : "in slurm.conf");
    if (site->associations->len == 0)
        put_comment(importer, 0,
                    "No accounts were given (--accounts), so every account is "
                    "accepted, with equal shares.");
    if (site->qos->len == 0)
        put_comment(importer, 0,
                    "No table of QOS was given (--qos), so their priorities and "
                    "limits are missing, and a job that asks for one not named here is refused.");
}

struct slurm_import *slurm_import(const struct slurm_site *site, GError **error)
{
    static import_step *const steps[] = {write_heading,
                                         gather_qos,
                                         gather_sizes,
                                         write_nodes,
                                         write_licenses,
                                         gather_partitions,
                                         gather_associations,
                                         gather_budgets,
                                         write_partitions,
                                         write_qos,
                                         write_accounts,
                                         write_limits,
                                         write_ordering,
                                         write_reservations,
                                         omit_unused_settings,
                                         write_omissions,
                                         NULL};
    return import_by_steps(site, steps, error);
}

struct slurm_import *import_by_steps(const struct slurm_site *site, import_step *const *steps,
                                     GError **error)
{
    g_autoptr(SlurmImport) result = g_new(struct slurm_import, 1);
    *result = (struct slurm_import){.omissions = g_ptr_array_new_with_free_func(omission_free),
                                    .other_keys = g_ptr_array_new(),
                                    .texts = g_string_chunk_new(1 << 14)};
    struct importer importer = importer_for(site, result);
    for (size_t i = 0; steps[i] && !importer.error; i++)
        steps[i](&importer);
    importer_release(&importer);
    result->text = g_string_free(importer.out, false);
    if (importer.error) {
        g_propagate_error(error, importer.error);
        return NULL;
    }
    result->policy = policy_from_text(result->text, NULL, error);
    if (!result->policy)
        g_prefix_error(error, "%s: mete cannot take this as its ", site->cluster->file);
    return result->policy ? g_steal_pointer(&result) : NULL;
}

void slurm_import_free(struct slurm_import *import)
{
    if (!import)
        return;
    g_free(import->text);
    policy_unref(import->policy);
    g_ptr_array_unref(import->omissions);
    g_ptr_array_unref(import->other_keys);
    g_string_chunk_free(import->texts);
    g_free(import);
}
