/* What Slurm's commands share: their options, help and errors. */
#pragma once

#include "base/error.h"
#include "model/submission.h"

/* The release whose output these commands follow. */
#define SLURM_VERSION "22.05.8"

struct slurm_option {
    const char *names; /* `user|users`: the first is the one to look it up by */
    char letter;
    const char *value; /* its name; NULL: it takes none; in brackets: it may be left out */
    const char *help;  /* NULL: left out of the help */
};

#define CLUSTERS_OPTION                                                                            \
    {                                                                                              \
        "clusters|cluster", 'M', "NAME", "`all` or `" CLUSTER_NAME "`"                             \
    }

struct given_option {
    char *name;
    const char *value; /* NULL if it was given none */
};

/* A command line that has been read. */
struct slurm_line {
    char **words;    /* all of it, from the command's name on */
    GArray *given;   /* struct given_option, in order */
    char **operands; /* ends in NULL */
};

struct slurm_command {
    const char *name;
    const char *operands; /* NULL: it takes none */
    const char *summary;
    const char *example;
    /* Ends with a zeroed entry. NULL: the command reads its words itself. */
    const struct slurm_option *options;
    /* VARIABLE=OPTION, for each that stands in for an option; ends in NULL, or is NULL. */
    const char *const *variables;
    /* It also takes sbatch's options, and its first operand ends them. */
    bool takes_job_options;
    /* Returns the exit code. */
    int (*run)(const struct slurm_line *line);
};

extern const struct slurm_command slurm_salloc, slurm_sattach, slurm_sbcast, slurm_scrontab,
    slurm_sdiag, slurm_seff, slurm_sgather, slurm_sreport, slurm_sstat, slurm_strigger;
extern const struct slurm_command slurm_sacct, slurm_sacctmgr, slurm_sbatch, slurm_scancel,
    slurm_scontrol, slurm_sinfo, slurm_sprio, slurm_squeue, slurm_srun, slurm_sshare;
/* Ends in NULL. */
extern const struct slurm_command *const slurm_commands[];

/* By the last part of a path; NULL if there is none. */
const struct slurm_command *slurm_command_named(const char *path);
int slurm_command_run(const struct slurm_command *command, int argc, char **argv);

/* By an option's first name. */
bool slurm_options_have(const struct slurm_option *options, const char *name);

/* The last value given; "" for an option without one; NULL if it was not given. */
const char *line_value(const struct slurm_line *line, const char *name);
/* All its values as one list `a,b,c`, or NULL. Free with g_free. */
char *line_list(const struct slurm_line *line, const char *name);

/* A line on standard error, made printable. slurm_error puts `NAME: error: ` first and returns 1.
 */
void slurm_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
int slurm_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
int slurm_fail(const GError *error);
