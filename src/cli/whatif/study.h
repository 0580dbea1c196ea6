/* The options that `compare`, `tune` and `expand` share. */
#pragma once

#include "cli/client.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/whatif/input.h"
#include "cli/whatif/options.h"

struct study_flags {
    char *output; /* each command describes this option itself */
    GStrv overrides;
    struct variation_flags variation;
    char *period;
    char *repeats;
    gboolean is_raw;
    char *workers;
    char *state;
    struct job_file_flags files;
    gboolean as_json;
};

// clang-format off
#define STUDY_OPTIONS(flags)                                                                       \
    SET_OPTION(&(flags)->overrides),                                                               \
    VARIATION_OPTIONS(&(flags)->variation),                                                        \
    {"period", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->period,                                      \
     "Take intervals across periods of this length (default: to suit the history)", "DURATION"},   \
    {"repeats", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->repeats,                                    \
     "Replay so often more with moved arrivals, for the intervals (default: 4, or 2 if it is long)",\
     "N"},                                                                                         \
    {"raw", 0, 0, G_OPTION_ARG_NONE, &(flags)->is_raw,                                             \
     "Infer nothing from the history, and adjust no job", NULL},                                   \
    WORKERS_OPTION(&(flags)->workers),                                                             \
    JOB_FILE_OPTIONS(&(flags)->files),                                                             \
    STATE_OPTION(&(flags)->state),                                                                 \
    JSON_OPTION(&(flags)->as_json)
// clang-format on

void study_flags_clear(struct study_flags *flags);

typedef struct study_setting {
    struct replay_input input;
    struct variation variation;
    int64_t period_s;
    int32_t repeats; /* below 0: to suit the history */
    struct workers workers;
    struct output_file *output; /* open already, so that a bad path costs no replay; or NULL */
    bool output_is_stdout;
} StudySetting;

/* Borrows from the flags and the operands. The output may not be one of `policies`. */
bool study_setting_read(struct study_setting *setting, const struct study_flags *flags,
                        name_list policies, char **operands, GError **error);
void study_setting_clear(struct study_setting *setting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StudySetting, study_setting_clear)
