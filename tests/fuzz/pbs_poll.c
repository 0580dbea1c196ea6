/* What PBS's commands answer while mete schedules a cluster. Form feeds part the answers, in the
 * order asked for. No command is run: the linker puts the function below in the place of the one
 * that would. */
#include "daemon/drivers/pbs/jobs.h"
#include "daemon/drivers/pbs/server.h"
#include "daemon/external/polls/tool.h"
#include "fuzz/support/input.h"

#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the name is the linker's
bool __wrap_tool_run(const struct toolset *tools, const char *const *arguments, const char *input,
                     const char *assignment, int timeout_ms, struct tool_answer *answer,
                     GError **error);

static char *answers_left;

bool __wrap_tool_run(G_GNUC_UNUSED const struct toolset *tools, const char *const *arguments,
                     G_GNUC_UNUSED const char *input, G_GNUC_UNUSED const char *assignment,
                     G_GNUC_UNUSED int timeout_ms, struct tool_answer *answer, GError **error)
{
    const char *next = strsep(&answers_left, "\f");
    answer->output = g_strdup(next);
    return next || failure(error, "%s gave no answer", arguments[0]);
}
// NOLINTEND(bugprone-reserved-identifier)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    answers_left = text;
    struct config_poll *config_poll = g_new0(struct config_poll, 1);
    config_poll->sections = json_object();
    pbs_read_config(config_poll);
    config_poll_free(config_poll);
    external_jobs_free(pbs_read_jobs(NULL));
    external_jobs_free(pbs_read_history(0, TOOL_TIMEOUT_MS, NULL));
    return 0;
}
