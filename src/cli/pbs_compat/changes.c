/* qdel, qhold and qrls. */
#include "base/text.h"
#include "cli/job_client.h"
#include "cli/pbs_compat/command.h"
#include "formats/pbs_values.h"

#include <string.h>

static int report(const json_t *problem, GHashTable *spellings)
{
    const char *label = json_text_at(problem, "job");
    const char *id = label && g_hash_table_contains(spellings, label)
                         ? g_hash_table_lookup(spellings, label)
                         : label;
    const char *cause = json_text_at(problem, "cause");
    if (g_strcmp0(cause, "unknown") == 0)
        return pbs_error(EXIT_UNKNOWN_JOB, "Unknown Job Id %s", id);
    if (g_strcmp0(cause, "denied") == 0)
        return pbs_error(EXIT_UNAUTHORIZED, "Unauthorized Request %s", id);
    if (g_strcmp0(cause, "ended") == 0)
        return pbs_error(EXIT_FINISHED, "Job has finished %s", id);
    return pbs_error(ERROR_FAILED, "%s", json_text_at(problem, "message"));
}

int pbs_change_jobs(const char *request, char *const *ids, json_t *arguments)
{
    g_autoptr(Json) kept = arguments;
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) spellings = g_hash_table_new(g_str_hash, g_str_equal);
    int status = *ids ? 0 : pbs_error(ERROR_USAGE, "name at least one job, as in 15." PBS_SERVER);
    for (; *ids; ids++) {
        char *label = pbs_id_parse(*ids, false);
        if (!label) {
            status = pbs_error(ERROR_FAILED, "illegally formed job identifier: %s", *ids);
            continue;
        }
        g_ptr_array_add(labels, label);
        g_hash_table_insert(spellings, label, *ids);
    }
    g_ptr_array_add(labels, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) outcome = jobs_change_quietly(NULL, request, (const char *const *)labels->pdata,
                                                  json_incref(kept), &error);
    json_t *problems = json_object_get(outcome, "problems");
    json_array_extend(problems, json_object_get(outcome, "notes"));
    for (size_t i = 0; i < json_array_size(problems); i++)
        status = report(json_array_get(problems, i), spellings);
    return error ? pbs_fail(error) : status;
}

static int run_qdel(const struct pbs_line *line)
{
    if (line->values['W'] && strcmp(line->values['W'], "force") != 0)
        return pbs_error(ERROR_USAGE, "-W takes only force");
    return pbs_change_jobs("cancel", line->operands, json_object());
}

static int change_hold(const struct pbs_line *line, const char *request)
{
    if (line->values['h'] && strcmp(line->values['h'], "u") != 0)
        return pbs_error(ERROR_USAGE, "-h takes only u, as there is one kind of hold");
    return pbs_change_jobs(request, line->operands, json_object());
}

static int run_qhold(const struct pbs_line *line)
{
    return change_hold(line, "hold");
}

static int run_qrls(const struct pbs_line *line)
{
    return change_hold(line, "release");
}

static const struct pbs_option qdel_options[] = {
    {'W', "force", "The same: a job that outlasts its grace is always killed"}, {0}};
static const struct pbs_option hold_options[] = {{'h', "u", "The kind of hold"}, {0}};

const struct pbs_command pbs_qdel = {
    .name = "qdel",
    .operands = "ID...",
    .summary = "Cancel jobs",
    .example = "qdel 15.mete '16[].mete'",
    .options = qdel_options,
    .run = run_qdel,
};

const struct pbs_command pbs_qhold = {
    .name = "qhold",
    .operands = "ID...",
    .summary = "Keep waiting jobs from starting",
    .example = "qhold 15.mete",
    .options = hold_options,
    .run = run_qhold,
};

const struct pbs_command pbs_qrls = {
    .name = "qrls",
    .operands = "ID...",
    .summary = "Let held jobs start",
    .example = "qrls 15.mete",
    .options = hold_options,
    .run = run_qrls,
};
