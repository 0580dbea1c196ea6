/* Options of the commands that load a policy or read job files. */
#pragma once

#include "cli/command.h"
#include "formats/job_reader.h"

/* `variable` is a GStrv. */
#define SET_OPTION(variable)                                                                       \
    {                                                                                              \
        "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, variable,                                        \
            "Change one key of the policy; may be repeated", "KEY=VALUE"                           \
    }

typedef struct job_file_flags {
    char *timezone;
    char *columns;
    GStrv mappings;
    char *date_order;
    char *decimal_mark;
    gboolean strict;
} JobFileFlags;

// clang-format off
#define JOB_FILE_OPTIONS(flags)                                                                    \
    {"timezone", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->timezone,                                  \
     "The zone of local dates in job files", "ZONE"},                                              \
    {"columns", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->columns,                                    \
     "The columns of a job file without a header", "A,B,..."},                                     \
    {"column", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(flags)->mappings,                              \
     "Read a job file's column as one of mete's; may be repeated", "OURS=THEIRS"},                 \
    {"date-order", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->date_order,                              \
     "How to read a date such as 01/02/2026", "dmy|mdy"},                                          \
    {"decimal-mark", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->decimal_mark,                          \
     "How to read a number such as 1.234", "point|comma"},                                         \
    {"strict", 0, 0, G_OPTION_ARG_NONE, &(flags)->strict, "Stop at a malformed row", NULL}
// clang-format on

static inline void job_file_flags_clear(struct job_file_flags *flags)
{
    g_free(flags->timezone);
    g_free(flags->columns);
    g_strfreev(flags->mappings);
    g_free(flags->date_order);
    g_free(flags->decimal_mark);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobFileFlags, job_file_flags_clear)

static inline bool job_file_flags_given(const struct job_file_flags *flags)
{
    return flags->timezone || flags->columns || flags->mappings || flags->date_order ||
           flags->decimal_mark || flags->strict;
}

/* Borrows the flags' text. Warnings go to standard error. */
static inline struct job_file_options job_file_options_from(const struct job_file_flags *flags)
{
    return (struct job_file_options){.timezone = flags->timezone,
                                     .columns = flags->columns,
                                     .mappings = (name_list)flags->mappings,
                                     .date_order = flags->date_order,
                                     .decimal_mark = flags->decimal_mark,
                                     .strict = flags->strict,
                                     .warn = command_warn};
}
