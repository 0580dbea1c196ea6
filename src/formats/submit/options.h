/* The inside of struct submit_options, for the files of this folder. */
#pragma once

#include "formats/submit_options.h"

/* Weakest first. */
enum source {
    FROM_PBS_LINE,
    FROM_SBATCH_LINE,
    FROM_ENVIRONMENT,
    FROM_COMMAND_LINE,
    FROM_QSUB_LINE,
};

struct origin {
    enum source source;
    const char *place; /* `job.sh:3` or a variable's name; NULL on the command line */
};

static inline bool origin_is_pbs(struct origin origin)
{
    return origin.source == FROM_PBS_LINE || origin.source == FROM_QSUB_LINE;
}

struct given {
    const char *value;
    struct origin origin;
};

struct submit_options {
    struct given given[OPTION_COUNT];
    GHashTable *hints; /* struct given, by the option's name */
    enum variable_family variables;
    GPtrArray *settings;
    GStringChunk *texts;
    int late_line;
    bool is_for_qsub;
    int pbs_list_parts;
};

/* Copies the value and the place. It does nothing where a stronger source has spoken. */
void options_put(struct submit_options *options, enum submit_option option, const char *value,
                 struct origin origin);
bool options_read_words(struct submit_options *options, char *const *words, struct origin origin,
                        int *used, GError **error);
bool options_read_pbs_words(struct submit_options *options, char *const *words,
                            struct origin origin, int *used, GError **error);

/* The value of any option or hint, by its name; NULL if it was not given. */
const char *options_value_named(const struct submit_options *options, const char *name);

/* These put the place, and the option's name, before an error's message. Always false. */
bool origin_blame(struct origin origin, GError **error);
bool options_blame(const struct submit_options *options, enum submit_option option, GError **error);

/* The parts of submit_options_apply. */
bool options_apply_resources(const struct submit_options *options, struct submission *submission,
                             GError **error);
/* Puts the chunks in terms of sbatch's options, now that their placement is known. */
bool options_settle_chunks(struct submit_options *options, struct submission *submission,
                           GError **error);
bool export_apply(const char *list, struct submission *submission, GError **error);
/* Fails on `A=x,y` where no variable is named `y`, as a shell has likely taken the quotes away. */
bool export_check_cut_values(const char *list, const struct submission *submission, GError **error);
