/* What Slurm's commands answer while mete schedules a cluster. The first character picks the
 * reader, form feeds part the answers in the order asked for, and a tab stands for the separating
 * token. No command is run: the linker puts the functions below in the place of those that would.
 */
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/details.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "formats/policy_file.h"
#include "fuzz/support/input.h"

#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's
char *__wrap_slurm_tool_output(const char *const *arguments, GError **error);
char *__wrap_slurm_tool_output_with(const char *const *arguments, const char *assignment,
                                    GError **error);
bool __wrap_slurm_tool_run(const char *const *arguments, const char *input, int timeout_ms,
                           struct tool_answer *answer, GError **error);
ssize_t __wrap_getrandom(void *bytes, size_t length, unsigned flags);

static char *answers_left;

char *__wrap_slurm_tool_output(const char *const *arguments, GError **error)
{
    const char *answer = strsep(&answers_left, "\f");
    if (!answer) {
        (void)failure(error, "%s gave no answer", arguments[0]);
        return NULL;
    }
    g_auto(GStrv) cells = g_strsplit(answer, "\t", -1);
    return g_strjoinv(slurm_token_new().text, cells);
}

char *__wrap_slurm_tool_output_with(const char *const *arguments,
                                    G_GNUC_UNUSED const char *assignment, GError **error)
{
    return __wrap_slurm_tool_output(arguments, error);
}

bool __wrap_slurm_tool_run(const char *const *arguments, G_GNUC_UNUSED const char *input,
                           G_GNUC_UNUSED int timeout_ms, struct tool_answer *answer, GError **error)
{
    answer->output = __wrap_slurm_tool_output(arguments, error);
    return answer->output != NULL;
}

ssize_t __wrap_getrandom(void *bytes, size_t length, G_GNUC_UNUSED unsigned flags)
{
    memset(bytes, 0, length);
    return (ssize_t)length;
}
// NOLINTEND(bugprone-reserved-identifier)

/* Takes `jobs`, which may be NULL. */
static void look_into(struct external_jobs *jobs)
{
    g_autoptr(GHashTable) cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (jobs)
        slurm_details_read(cache, jobs, true);
    for (unsigned i = 0; jobs && i < jobs->all->len; i++) {
        const struct external_job *job = external_job_at(jobs, i);
        slurm_job_total(job, "mem");
        external_job_is_gated(job);
        external_job_label(job);
        slurm_gpus_in(job->gres_per_node);
    }
    external_jobs_free(jobs);
}

static void config_poll(GError **error)
{
    g_autoptr(Json) sections = json_object();
    g_autoptr(Json) closed = json_object();
    struct external_traits traits = {0};
    if (!slurm_config_controller(sections, &traits, closed, error) ||
        !slurm_config_accounts(sections, &traits, error) ||
        !slurm_config_nodes(sections, &traits, error))
        return;
    json_decref(slurm_node_states(NULL));
    slurm_config_reservations(sections, answers_left ? answers_left : "");
    g_autofree char *cluster = json_to_text(sections);
    g_autoptr(PolicySource) source = policy_source_load(DEFAULT_POLICY, NULL, error);
    if (policy_source_underlay(source, cluster, error))
        policy_unref(policy_build(source, NULL, error));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_autoptr(GError) error = NULL;
    if (!*text || (strcasestr(text, "include") && input_leads_outside(text)))
        return 0;
    answers_left = text + 1;
    if (*text == 'q')
        look_into(slurm_queue_read(SLURM_NEWEST_RELEASE, &error));
    else if (*text == 'a')
        look_into(slurm_accounts_read(0, TOOL_TIMEOUT_MS, &error));
    else
        config_poll(&error);
    return 0;
}
