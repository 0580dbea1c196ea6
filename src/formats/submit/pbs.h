/* What the readers of PBS's options share. */
#pragma once

#include "formats/submit/options.h"

#define PBS_COUNT_MAX 1000000
#define IGNORED_RESOURCES "filesystems,pvmem,system,vmem"
#define OWN_RESOURCE_ADVICE                                                                        \
    "ask for one that the policy declares as -l gres=NAME:N, or for a feature as -l feature=NAME"

struct pbs_line {
    struct submit_options *options;
    struct origin origin;
};

/* Always true. */
bool pbs_put(const struct pbs_line *line, enum submit_option option, const char *value);
/* Adds to the list that an earlier line gave, or else begins one with `first`. */
bool pbs_put_more(const struct pbs_line *line, enum submit_option option, const char *first,
                  const char *value, GError **error);
/* Cuts `key=value` in place and returns the value; NULL if there is none. */
char *pbs_cut_value(char *pair);
/* A size in sbatch's spelling. Free with g_free. */
char *pbs_size_for_sbatch(const char *value);
/* The value of -l. */
bool pbs_read_resources(const struct pbs_line *line, const char *list, GError **error);
