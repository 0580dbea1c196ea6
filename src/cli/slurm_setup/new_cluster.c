#include "cli/client.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/slurm_setup/cluster_files.h"
#include "cli/slurm_setup/parts.h"
#include "daemon/core/site_policy.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "protocol/state_dir.h"
#include "store/jobs.h"

#include <errno.h>
#include <string.h>

/* Jobs go on being submitted until the switch, so Slurm's numbers begin at a round one well ahead.
 */
#define LEAST_FIRST_JOB_ID 1000
#define MOST_FIRST_JOB_ID 10000000

static const struct {
    const char *name;
    void (*append)(GString *out, const struct new_cluster *cluster);
} files[] = {
    {"slurm.conf", cluster_slurm_conf},      {"gres.conf", cluster_gres_conf},
    {"cgroup.conf", cluster_cgroup_conf},    {"slurmdbd.conf", cluster_slurmdbd_conf},
    {GATE_SCRIPT_NAME, cluster_gate_script}, {"INSTALL", cluster_steps},
};

static int64_t last_job_id(const char *state_dir)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_DATABASE, NULL);
    struct store *store =
        g_file_test(path, G_FILE_TEST_EXISTS) ? store_open_to_read(path, NULL) : NULL;
    int64_t id = store ? job_store_last_id(store) : 0;
    store_close(store);
    return id;
}

static int64_t first_job_id(const char *state_dir)
{
    int64_t last_id = last_job_id(state_dir);
    int64_t first_id = LEAST_FIRST_JOB_ID;
    while (first_id < 2 * last_id && first_id < MOST_FIRST_JOB_ID)
        first_id *= 10;
    return first_id;
}

static bool write_files(const char *folder, const struct new_cluster *cluster, json_t *paths,
                        GError **error)
{
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return failure(error, "cannot make the folder %s: %s", folder, g_strerror(errno));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return failure(error, "%s exists already; write to another folder", path);
        json_array_append_new(paths, json_text(path));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        files[i].append(text, cluster);
        if (!output_file_write(path, text->str, error))
            return false;
    }
    return true;
}

bool setup_new_cluster(const char *folder, const char *policy_name, const char *state, bool as_json,
                       GError **error)
{
    g_autofree char *name = setup_choose_policy(policy_name, state);
    g_autofree char *origin = NULL;
    g_autofree char *text = site_policy_read(name, NULL, &origin, error);
    g_autoptr(Policy) policy = text ? site_policy_from_text(text, error) : NULL;
    if (!policy)
        return false;
    g_autofree char *state_dir = state_dir_find(state);
    g_autofree char *quoted_origin = g_shell_quote(origin);
    g_autofree char *quoted_state = g_shell_quote(state_dir);
    g_autofree char *options =
        g_strdup_printf(" --policy %s --state %s", quoted_origin, quoted_state);
    g_autofree char *host = g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    struct new_cluster cluster = {policy, host, first_job_id(state_dir), options};
    g_autoptr(Json) done =
        json_pack("{s[] sI}", "files", "first_job_id", (json_int_t)cluster.first_job_id);
    if (!write_files(folder, &cluster, json_object_get(done, "files"), error))
        return false;
    if (as_json) {
        print_json(done);
        return true;
    }
    print_line("Wrote a cluster of %d node%s to %s. Its file INSTALL has these steps.",
               policy->node_count, policy->node_count == 1 ? "" : "s", folder);
    g_autoptr(GString) steps = g_string_new(NULL);
    cluster_steps(steps, &cluster);
    for (char *cursor = steps->str, *line; (line = strsep(&cursor, "\n")) && cursor;)
        print_line("%s", line);
    return true;
}
