/* The longest that a job waited as its user's oldest eligible one. Unlike the longest wait, this
 * leaves out the time that a user's jobs spend behind each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct first_in_line *first_in_line_new(void);
void first_in_line_free(struct first_in_line *meter);

/* Starts come in order of time. A job whose own wait does not count still keeps others behind it.
 */
void first_in_line_note_start(struct first_in_line *meter, const char *user, int64_t job_id,
                              int64_t eligible_s, int64_t start_s, bool counts);
int64_t first_in_line_max_wait_s(const struct first_in_line *meter);
