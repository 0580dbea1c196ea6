/* Replaces every name in job records by a number in order of appearance. Equal names stay equal,
 * and nothing can be worked back from the numbers. */
#pragma once

#include "model/record.h"

typedef struct anonymizer Anonymizer;

struct anonymizer *anonymizer_new(void);
void anonymizer_free(struct anonymizer *anonymizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Anonymizer, anonymizer_free)

/* The record's new text is borrowed until the next call. */
void anonymizer_apply(struct anonymizer *anonymizer, struct job_record *record);
