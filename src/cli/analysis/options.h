/* The options that `mete stats`, `mete report` and `mete invoice` share. */
#pragma once

#include "analysis/job_frame.h"
#include "cli/policy_options.h"

enum analysis_kind {
    ANALYSIS_OF_COSTS, /* it takes only the options for the input, the filters and the prices */
    ANALYSIS_OF_ALL,
};

typedef struct analysis_options {
    /* As they were given. */
    struct job_file_flags files;
    GStrv overrides;
    GStrv tag_patterns;
    GStrv by;
    GStrv filters[FILTER_COUNT];
    GStrv production;
    char *state;
    char *policy;
    char *from;
    char *until;
    char *cpus;
    char *gpus;
    char *memory;
    char *price;
    char *checkpoint;
    char *min_jobs;
    char *no_stay_runtime;
    char *no_stay_limit;
    char *understay_below;
    gboolean wants_causes;

    /* As they were understood. */
    enum analysis_kind kind;
    name_list paths; /* empty: the running scheduler's history */
    struct query query;
    int64_t capacity[HELD_COUNT]; /* 0: not given */
    const char *currency;         /* of --price */
    double money_per_unit;
    GStringChunk *lists;
} AnalysisOptions;

/* `own` are the command's further options. Clear `options`, which starts zeroed, either way. */
bool analysis_options_parse(struct analysis_options *options, const struct command *command,
                            enum analysis_kind kind, const GOptionEntry *own, int argc, char **argv,
                            GError **error);
void analysis_options_clear(struct analysis_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AnalysisOptions, analysis_options_clear)

/* Sets `from_s` and `until_s`, reading local dates in the setting's zone. */
bool analysis_options_period(const struct analysis_options *options,
                             struct job_frame_setting *setting, GError **error);
