/* Options of the commands that replay a history. */
#pragma once

#include "analysis/parallel.h"
#include "cli/policy_options.h"
#include "replay/variation.h"

struct variation_flags {
    char *cpus;
    char *machine;
    char *load;
    char *accuracy;
};

// clang-format off
#define VARIATION_OPTIONS(flags)                                                                   \
    {"cpus", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->cpus,                                          \
     "Replay on a flat pool of this size, in place of the policy's nodes", "N"},                   \
    {"machine", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->machine,                                    \
     "Replay on the nodes of this policy file", "FILE"},                                           \
    {"load", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->load,                                          \
     "Let jobs arrive so many times as fast, such as 1.2", "FACTOR"},                              \
    {"accuracy", 0, 0, G_OPTION_ARG_FILENAME, &(flags)->accuracy,                                  \
     "Let each job use this part of its time limit, such as 0.9", "FRACTION"}

/* `variable` is a char *. */
#define WORKERS_OPTION(variable)                                                                   \
    {"jobs", 'j', 0, G_OPTION_ARG_FILENAME, variable,                                              \
     "Run so many replays at once (default: one for each CPU)", "N"}
// clang-format on

void variation_flags_clear(struct variation_flags *flags);
/* The result borrows from the flags. */
bool variation_from_flags(const struct variation_flags *flags, struct variation *variation,
                          GError **error);

/* `text` is the value of WORKERS_OPTION, or NULL. Also readies the allocator for them. */
bool workers_from_flag(const char *text, struct workers *workers, GError **error);
/* Leaves *value as it is if `text` is NULL. */
bool count_from_flag(const char *option, const char *text, int32_t max, int32_t *value,
                     GError **error);
/* The same for a number, which may be written as a percentage. */
bool number_from_flag(const char *option, const char *text, double min, double max, double *value,
                      GError **error);

/* The values of --by. Sets a bit for each enum group_kind. */
bool group_kinds_from_flag(GStrv lists, unsigned *kinds, GError **error);

/* Says what workload_flatten has left out. */
void warn_of_flat_pool(void);
