/* The parts of a job record that make up a routine's request. */
#pragma once

#include "model/record.h"

/* Those that are IN_HABITS. Their names are the keys in a model's file, and routines are sorted by
 * them, in this order. */
const struct job_field *request_fields(void);

/* A blank record with only these fields of `record`. */
struct job_record request_alone(const struct job_record *record);
int request_compare(const struct job_record *a, const struct job_record *b);
