/* The text that scrontab takes: variables, and commands with their times and #SCRON options. */
#pragma once

#include "base/error.h"

#define CRONTAB_MAX_BYTES 65536
#define CRONTAB_MAX_ENTRIES 100

struct crontab_entry {
    int line;
    char *times; /* for cron_times_parse, which takes them */
    char *command;
    /* A job script for the command. Each #SCRON line is an #SBATCH line there, of the same number.
     */
    char *script;
};

/* An array of struct crontab_entry. `name` is for errors. Unref it. */
GArray *crontab_parse(const char *text, const char *name, GError **error);
