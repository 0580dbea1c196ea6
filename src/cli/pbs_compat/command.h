/* What the commands of PBS and Moab share: their options, help and errors. */
#pragma once

#include "formats/json.h"

/* The low bytes of PBS's error numbers. */
#define EXIT_UNKNOWN_JOB 153
#define EXIT_UNAUTHORIZED 159
#define EXIT_UNKNOWN_QUEUE 170
#define EXIT_FINISHED 35

struct pbs_option {
    char letter;
    const char *value; /* its name; NULL: it takes none */
    const char *help;
};

struct pbs_line {
    const char *values[128]; /* by letter; "" for an option without one; NULL if it was not given */
    char **operands;         /* ends in NULL */
};

struct pbs_command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *example;
    const struct pbs_option *options; /* ends with a zeroed entry */
    bool reads_own_options;           /* all its words are then operands */
    /* Returns the exit code. */
    int (*run)(const struct pbs_line *line);
};

extern const struct pbs_command pbs_checkjob, pbs_pbsnodes, pbs_qalter, pbs_qdel, pbs_qhold,
    pbs_qrls, pbs_qstat, pbs_qsub, pbs_showq, pbs_showstart;

/* By the last part of a path; NULL if there is none. */
const struct pbs_command *pbs_command_named(const char *path);
int pbs_command_run(const struct pbs_command *command, int argc, char **argv);
/* The folder of their links. NULL on error. Free with g_free. */
char *pbs_folder(GError **error);

/* Prints `NAME: ...` on standard error, made printable, and returns `status`. */
int pbs_error(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
int pbs_fail(const GError *error);

/* Whether any of these options was given. */
bool line_has(const struct pbs_line *line, const char *letters);
/* Whether -F asks for JSON. Any other format is an error, which it prints. */
bool line_read_format(const struct pbs_line *line, bool *is_json);

/* Sends a change for the jobs that PBS's ids name, and returns the exit code. It takes over
 * `arguments`. */
int pbs_change_jobs(const char *request, char *const *ids, json_t *arguments);
