/* What the commands that ask the scheduler share. Lists of ids end in NULL. */
#pragma once

#include "cli/client.h"
#include "cli/command.h"

/* Fails, as wrong usage, where a parsed command line has no operand, or has one. */
bool require_ids(const struct command *command, int argc, GError **error);
bool require_no_operands(const struct command *command, int argc, char **argv, GError **error);

/* The argument of a request about one id. */
json_t *job_argument(const char *id);
/* Waits a moment for jobs that Slurm may have just taken, and the scheduler not yet seen. */
void jobs_allow_for_slurm(const char *state, const char *const *ids);

/* Returns once all have ended, with the highest exit status; -1 on error. It rides out a restart.
 */
int jobs_wait(const char *state, const char *const *ids, GError **error);

/* Sends `request` with the ids added to `arguments` (an object, which it takes over), prints what
 * could not be changed, and returns the exit code. */
int jobs_change(const char *state, const char *request, const char *const *ids, json_t *arguments);
/* The same, but returns {notes, problems, status}: after an error, of the ids done until then. */
json_t *jobs_change_quietly(const char *state, const char *request, const char *const *ids,
                            json_t *arguments, GError **error);
/* A whole command that takes ids and sends the request of its own name. */
int jobs_change_command(const struct command *command, int argc, char **argv);

/* A whole command that asks the request of its own name about each id, and prints the answers. */
int jobs_view_command(const struct command *command, int argc, char **argv,
                      void (*print)(const json_t *answer));

/* An answer about an array has this key. Its tasks are kept as text, which takes an eighth of the
 * room, and view_tasks gives a new list of each page of them, and then NULL. */
#define TASK_PAGES "task_pages"
json_t *view_tasks(const json_t *view, size_t page);

/* A whole command with no operands that sends the request of its own name and prints the reply. */
int report_command(const struct command *command, int argc, char **argv,
                   void (*print)(const json_t *reply));

enum job_filter {
    FILTER_USER,
    FILTER_ACCOUNT,
    FILTER_PARTITION,
    FILTER_STATE,
    FILTER_TAG,
    FILTER_NAME,
    FILTER_COUNT,
};

typedef struct job_filters {
    char *lists[FILTER_COUNT];
    gboolean mine;
} JobFilters;

void job_filters_clear(struct job_filters *filters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobFilters, job_filters_clear)

// clang-format off
#define FILTER_OPTION(filters, filter, name, letter, help)                                         \
    {name, letter, 0, G_OPTION_ARG_FILENAME, &(filters)->lists[filter], help, "A,B,..."}
#define JOB_FILTER_OPTIONS(filters)                                                                \
    {"me", 0, 0, G_OPTION_ARG_NONE, &(filters)->mine, "Only your own jobs", NULL},                 \
    FILTER_OPTION(filters, FILTER_USER, "user", 'u', "Only jobs of these users"),                  \
    FILTER_OPTION(filters, FILTER_ACCOUNT, "account", 'A', "Only jobs of these accounts"),         \
    FILTER_OPTION(filters, FILTER_PARTITION, "partition", 'p', "Only jobs in these partitions"),   \
    FILTER_OPTION(filters, FILTER_STATE, "states", 't', "Only jobs in these states"),              \
    FILTER_OPTION(filters, FILTER_TAG, "tag", 0, "Only jobs with these tags"),                     \
    FILTER_OPTION(filters, FILTER_NAME, "name", 'J', "Only jobs with these names")
// clang-format on

/* The arguments of `queue` or `ended`; NULL on error. */
json_t *job_filters_to_json(const struct job_filters *filters, int id_count, char **ids,
                            GError **error);
