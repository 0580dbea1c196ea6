/* The parts of qstat. */
#pragma once

#include "cli/pbs_compat/command.h"

/* A job's lines in the form that the options ask for. Free with g_free. */
char *qstat_job_text(const struct pbs_line *line, const json_t *job);
/* Prints those (char *), with what goes before and after them. */
void qstat_print_jobs(const struct pbs_line *line, const GPtrArray *texts);

/* -Q, -q and -B. Returns the exit code. */
int qstat_show_queues(const struct pbs_line *line);
/* The reply to `site` if it has all of these queues, which may end in `@SERVER`; else NULL, with
 * the exit code of what it has printed. */
json_t *qstat_site_with(char *const *queues, int *status);
