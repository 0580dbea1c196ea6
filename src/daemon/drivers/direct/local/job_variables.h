/* A job's environment while it is put together: what mete sets, over the submitter's own. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct job_variables JobVariables;

struct job_variables *job_variables_new(void);
void job_variables_free(struct job_variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobVariables, job_variables_free)

/* `names` are one or more, with a space between them. A NULL value
 * removes the submitter's own, so that a job submitted from inside another does not take that
 * one's for its own. */
void set_text(struct job_variables *variables, const char *names, const char *value);
void set_number_if(struct job_variables *variables, const char *names, int64_t value, bool wanted);
void set_number(struct job_variables *variables, const char *names, int64_t value);
void set_positive(struct job_variables *variables, const char *names, int64_t value);

/* `NAME=value` entries, borrowed from both arguments. Free the list alone, with g_free. */
char **job_variables_over(const struct job_variables *variables, const char *const *submitted);
