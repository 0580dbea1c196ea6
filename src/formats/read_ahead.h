/* Reads job files on a thread of its own, while the caller works on the records so far. */
#pragma once

#include "formats/job_reader.h"

/* Calls `take` with each record in order, on the caller's thread. The record lasts for that call.
 * `take` must not touch the reader, whose warnings come from the other thread. */
bool job_reader_each(struct job_reader *reader,
                     void (*take)(void *context, const struct job_record *record), void *context,
                     GError **error);

/* The same with the records that `next` gives, on the other thread, in place of job_reader_next. */
bool job_reader_each_by(struct job_reader *reader,
                        bool (*next)(const void *context, struct job_reader *reader,
                                     struct job_record *record, GError **error),
                        void (*take)(void *context, const struct job_record *record), void *context,
                        GError **error);
