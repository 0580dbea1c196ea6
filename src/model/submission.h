/* What a user submits: the request that the engine sees, and all that it takes to run the job.
 * The script, arguments, environment and paths are bytes, and need not be UTF-8. */
#pragma once

#include "model/job_size.h"

/* As Slurm's commands and variables give it. */
#define CLUSTER_NAME "mete"
/* Of a job that has not exported one. */
#define PLAIN_PATH "/usr/local/bin:/usr/bin:/bin"
#define SCRIPT_MAX_BYTES (4 << 20)
#define SUBMIT_LINE_MAX_BYTES 1024

/* `--mail-type`. */
enum mail_event {
    MAIL_BEGIN = 1 << 0,
    MAIL_END = 1 << 1,
    MAIL_FAIL = 1 << 2,
    MAIL_REQUEUE = 1 << 3,
    MAIL_TIME_LIMIT = 1 << 4,
    MAIL_INVALID_DEPEND = 1 << 5,
    MAIL_ARRAY_TASKS = 1 << 6, /* of each task, not of the array as a whole */
    MAIL_UNSUPPORTED = 1 << 7, /* one that Slurm has, and mete does not send */
};

/* `--signal`: a warning ahead of the time limit. */
struct limit_warning {
    int32_t signal; /* 0: none */
    int64_t before_s;
    bool shell_only;
};

/* The pseudo-terminal of an interactive job, and the process that holds its other end. */
struct job_terminal {
    const char *path; /* NULL: a batch job */
    int32_t client_pid;
    int64_t client_start_ticks;
};

/* Zero or NULL means "not asked for". */
typedef struct submission {
    /* The scheduler fills in user, groups, array_id, array_throttle and the dependencies. */
    struct job_request request;
    const char *array;      /* for array_spec_parse */
    const char *dependency; /* as sbatch writes it */
    const char *tag;
    const char *comment;
    bool held;
    int32_t mail_events;   /* bits of enum mail_event */
    const char *mail_user; /* `a,b` */
    bool from_qsub;

    struct job_size size; /* `request` has the totals, and the job sees this as variables */

    const char *script;             /* its text; NULL: `arguments` is a command */
    const char *script_path;        /* where it came from, to show */
    const char *const *arguments;   /* ends in NULL, and is never NULL itself */
    const char *const *environment; /* NAME=VALUE; likewise */
    const char *directory;          /* absolute */
    const char *submit_directory;
    const char *submit_line; /* the beginning of the command that submitted it */
    int32_t umask;
    const char *ulimits; /* as os/ulimits.h writes them; NULL: the scheduler's */
    /* Patterns for job_file_path. With no `error`, both streams go to `output`. */
    const char *input;
    const char *output;
    const char *error;
    /* With neither, a first run empties its files and a later one adds to them. */
    bool append;
    bool truncate;
    struct limit_warning warning;
    struct job_terminal terminal;

    GPtrArray *blocks;
} Submission;

struct submission *submission_new(void);
void submission_free(struct submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)

/* Copies that live as long as the submission. NULL stays NULL. */
const char *submission_keep(struct submission *submission, const char *text);
const char *const *submission_keep_list(struct submission *submission, const char *const *list);

/* Whether its script begins like `#!/bin/bash -l`. Such a shell may be given a new PATH. */
bool submission_has_login_shell(const struct submission *submission);

/* A job's place in an array. */
struct array_task {
    int64_t array_id; /* 0: the job is in none */
    int32_t index;
    int32_t count;
    int32_t min;
    int32_t max;
    int32_t step;
};
