/* sbatch's options, from a command line, the environment and a script's #SBATCH and #PBS lines, in
 * that order of strength; or qsub's, from its line and the #PBS lines alone. Values are kept as
 * text, with where each came from, until applied. */
#pragma once

#include "model/submission.h"

enum submit_option {
    /* The job. */
    OPTION_NAME,
    OPTION_ACCOUNT,
    OPTION_PARTITION,
    OPTION_QOS,
    OPTION_RESERVATION,
    OPTION_TAG,
    OPTION_COMMENT,
    OPTION_TIME,
    OPTION_BEGIN,
    OPTION_DEPENDENCY,
    OPTION_ARRAY,
    OPTION_HOLD,
    OPTION_NICE,
    OPTION_PRIORITY,
    OPTION_DEADLINE,
    OPTION_REQUEUE,
    OPTION_NO_REQUEUE,
    OPTION_SIGNAL,
    /* Its resources. */
    OPTION_TASKS,
    OPTION_CPUS_PER_TASK,
    OPTION_NODES,
    OPTION_TASKS_PER_NODE,
    OPTION_MIN_CPUS,
    OPTION_MEMORY,
    OPTION_MEMORY_PER_CPU,
    OPTION_MEMORY_PER_GPU,
    OPTION_MEMORY_TOTAL, /* only PBS can say it */
    OPTION_TMP,
    OPTION_GRES,
    OPTION_GPUS,
    OPTION_GPUS_PER_NODE,
    OPTION_GPUS_PER_TASK,
    OPTION_CPUS_PER_GPU,
    OPTION_TASKS_PER_GPU,
    OPTION_HINT,
    OPTION_THREADS_PER_CORE,
    OPTION_EXCLUSIVE,
    OPTION_CONSTRAINT,
    OPTION_LICENSES,
    OPTION_NODE_LIST,
    OPTION_EXCLUDE,
    OPTION_CHUNKS, /* PBS's `select=...` or `nodes=...`, and its `place` */
    OPTION_PLACE,
    /* Its process. */
    OPTION_DIRECTORY,
    OPTION_INPUT,
    OPTION_OUTPUT,
    OPTION_ERROR,
    OPTION_OPEN_MODE,
    OPTION_MAIL_TYPE,
    OPTION_MAIL_USER,
    OPTION_EXPORT,
    OPTION_CLUSTERS,
    OPTION_PROPAGATE,
    OPTION_UMASK, /* only PBS can say these three */
    OPTION_JOIN,
    OPTION_ALL_VARIABLES,
    OPTION_IGNORE_PBS,
    /* For the command itself, which submit_options_apply leaves alone. */
    OPTION_SHELL, /* PBS's, for a script that names none */
    OPTION_LOGIN_VARIABLES,
    OPTION_PARSABLE,
    OPTION_QUIET,
    OPTION_WAIT,
    OPTION_TEST_ONLY,
    OPTION_WRAP, /* this and the rest are not allowed in a script */
    OPTION_PTY,
    OPTION_STATE,
    OPTION_POLICY,
    OPTION_SET,
    OPTION_USER,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT,
};

typedef struct submit_options SubmitOptions;

struct submit_options *submit_options_new(void);
void submit_options_free(struct submit_options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SubmitOptions, submit_options_free)

/* Reads a command line's words (NULL ends them) up to the first operand or `--`, whose position
 * goes to `used`. It may be called again for the words after an operand. */
bool submit_options_read_words(struct submit_options *options, char *const *words, int *used,
                               GError **error);
/* The same for the line of qsub or qalter. From then on, PBS's rules hold where the two differ. */
bool submit_options_read_qsub_words(struct submit_options *options, char *const *words, int *used,
                                    GError **error);
/* After the script: the directory, files and variables that qsub gives a job. */
void submit_options_add_qsub_defaults(struct submit_options *options,
                                      struct submission *submission);
/* Before that: refuses a -v whose value seems to have been cut at a comma, as PBS does. */
bool submit_options_check_qsub_variables(const struct submit_options *options,
                                         const struct submission *submission, GError **error);

/* Each command has its own variables in place of options. */
enum variable_family {
    FOR_SBATCH, /* SBATCH_ACCOUNT and its kin; the default */
    FOR_SALLOC,
    FOR_SRUN,
    FOR_STEP, /* srun inside a job, where most of srun's tell of the job */
};

void submit_options_choose_variables(struct submit_options *options, enum variable_family family);
bool submit_options_read_environment(struct submit_options *options, char **environment,
                                     GError **error);
/* Whether a variable's value turns on an option that takes none. */
bool variable_is_on(const char *value);
/* Puts into the job's environment the variables that only repeat an option, such as
 * SLURM_GPUS_PER_TASK, in place of those of a job that the submitter is in. */
void submit_options_export_variables(const struct submit_options *options,
                                     struct submission *submission);
/* The hints that were given and that nothing here heeds, as `--a, --b`; or NULL. Free with g_free.
 */
char *submit_options_without_effect(const struct submit_options *options);
/* Checks that the text is a job script, and reads the directives above its first command. */
bool submit_options_read_script(struct submit_options *options, const char *script,
                                const char *file_name, GError **error);
/* Only the #SBATCH lines, of a text that need not be a whole script. */
bool submit_options_read_directives(struct submit_options *options, const char *text,
                                    const char *file_name, GError **error);

/* The value that won; "" for an option given without one; NULL if it was not given. */
const char *submit_option(const struct submit_options *options, enum submit_option option);
/* Every --set, in order, ending in NULL. */
const char *const *submit_options_settings(const struct submit_options *options);
/* The number of the first line with a directive that came too late to count, or 0. */
int submit_options_late_line(const struct submit_options *options);

/* Changes what was given and what follows from it. A relative --chdir starts from the submission's
 * directory, and --export selects from its environment. */
bool submit_options_apply(const struct submit_options *options, struct submission *submission,
                          int64_t now_s, GTimeZone *zone, GError **error);

/* Lines for --help: the options that are honoured, and then the names of the hints. */
void submit_options_describe(GString *out);
