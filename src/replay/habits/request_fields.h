/* The parts of a job record that make up a routine's request. */
#pragma once

#include "model/record.h"

enum request_type {
    REQUEST_TEXT,
    REQUEST_FLAG,
    REQUEST_INT32,
    REQUEST_INT64,
};

struct request_field {
    const char *key; /* in a model's file; NULL ends the table */
    enum request_type type;
    size_t offset;
    int64_t max;
};

extern const struct request_field request_fields[];

const char *request_text(const struct job_record *record, const struct request_field *field);
void request_set_text(struct job_record *record, const struct request_field *field,
                      const char *text);
/* For the other types; a flag is 0 or 1. */
int64_t request_number(const struct job_record *record, const struct request_field *field);
void request_set_number(struct job_record *record, const struct request_field *field,
                        int64_t number);

/* A blank record with only these fields of `record`. */
struct job_record request_alone(const struct job_record *record);
int request_compare(const struct job_record *a, const struct job_record *b);
