/* The parts of a job record that make up a routine's request. */
#pragma once

#include "model/record.h"

/* By their keys in a model's file. Routines are sorted by them, in this order. */
extern const struct job_field request_fields[];

/* A blank record with only these fields of `record`. */
struct job_record request_alone(const struct job_record *record);
int request_compare(const struct job_record *a, const struct job_record *b);
