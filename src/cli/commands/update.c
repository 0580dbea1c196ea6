#include "cli/job_client.h"
#include "cli/scontrol_handover.h"
#include "formats/submit_options.h"

#include <stdio.h>

extern const struct command command_update;

static void print_help(void)
{
    printf(
        "Usage:\n  mete update ID... OPTION...\n\n%s.\n\n"
        "It takes the options of `mete submit` for what a job asks for: its time, CPUs, memory,\n"
        "GPUs, nodes, account, partition, QOS, begin time, dependencies, nice value, name, tag\n"
        "and so on, but not its array, command, files or environment. Also --state DIR.\n"
        "--gres changes the resources that it names; NAME:0 drops one, and `none` all.\n\n"
        "Example:\n  %s\n",
        command_update.summary, command_update.example);
}

/* Ids and options may come in any order. */
static bool split_words(char **words, struct submit_options *options, json_t *option_words,
                        GPtrArray *ids, GError **error)
{
    while (*words) {
        int used = 0;
        if (!submit_options_read_words(options, words, &used, error))
            return false;
        for (; used > 0; used--)
            json_array_append_new(option_words, json_text(*words++));
        if (*words)
            g_ptr_array_add(ids, *words++);
    }
    return true;
}

/* Only this side knows the zone in which the user means a time of day. */
static bool read_begin(const struct submit_options *options, int64_t *begin_s, GError **error)
{
    g_autoptr(Submission) scratch = submission_new();
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    scratch->directory = "/";
    if (submit_option(options, OPTION_BEGIN) &&
        !submit_options_apply(options, scratch, g_get_real_time() / G_USEC_PER_SEC, zone, error))
        return false;
    *begin_s = scratch->request.begin_s;
    return true;
}

static int run(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Json) words = json_array();
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    if (!split_words(argv + 1, options, words, ids, &error))
        return command_report(error);
    if (submit_option(options, OPTION_HELP)) {
        print_help();
        return 0;
    }
    int64_t begin_s = 0;
    if (!require_ids(&command_update, (int)ids->len + 1, &error) ||
        !read_begin(options, &begin_s, &error))
        return command_report(error);
    g_ptr_array_add(ids, NULL);
    scontrol_update_if_on_slurm(options, begin_s, (const char *const *)ids->pdata);
    return jobs_change(submit_option(options, OPTION_STATE), "update",
                       (const char *const *)ids->pdata,
                       json_pack("{sO sI}", "options", words, "begin", (json_int_t)begin_s));
}

const struct command command_update = {
    .name = "update",
    .help_section = FOR_USERS,
    .operands = "ID... OPTION...",
    .summary = "Change what waiting jobs ask for, or a running one's time limit",
    .example = "mete update 15 --time 2h --cpus-per-task 4",
    .run = run,
};
