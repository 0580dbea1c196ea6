/* Job files of any format, told apart by content, and read one record at a time. */
#pragma once

#include "model/policy.h"
#include "model/record.h"

struct job_file_options {
    const char *timezone;     /* of local dates; NULL: the file's own, else `default_zone` */
    const char *columns;      /* `a,b,c`, for a file without a header */
    name_list mappings;       /* each `OURS=THEIRS`; may be NULL */
    const char *date_order;   /* of dates such as 01/02/2026: `dmy` or `mdy`; may be NULL */
    const char *decimal_mark; /* `point` or `comma`; may be NULL */
    bool strict;              /* a malformed row is an error */
    GTimeZone *default_zone;
    /* Columns that a file with a header must have: `cpus,runtime|start+end`. May be NULL. */
    const char *needed_columns;
    void (*warn)(const char *format, ...) G_GNUC_PRINTF(1, 2);
};

/* What the files read so far say beside their records. */
struct job_file_facts {
    int64_t records; /* those given out */
    int64_t malformed;
    int64_t duplicates; /* rows that told again of a run, and were left out */
    int64_t unfinished; /* among `records` */
    uint32_t fields;    /* enum record_field: those for which any record had a value */
    int32_t pool_cpus;  /* the largest machine that a header names, or 0 */
    int64_t origin_s;   /* the earliest instant from which a file counts its times */
    GTimeZone *zone;    /* from the `timezone` option or the first file with one; or NULL */
};

typedef struct job_reader JobReader;

/* Reads the files in turn; `-` is standard input. The arguments are borrowed for its life. */
struct job_reader *job_reader_new(name_list paths, const struct job_file_options *options,
                                  GError **error);
void job_reader_free(struct job_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobReader, job_reader_free)

/* False at the end, and on an error; `error` must not be NULL. Malformed rows are reported, counted
 * and passed over. A run is given once, however many rows tell of it; those that are unfinished or
 * may be in pieces come last, as a later file may finish them. The record's text is borrowed until
 * the next call. */
bool job_reader_next(struct job_reader *reader, struct job_record *record, GError **error);
/* Counts and reports the last record as malformed after all. False under `strict`. */
bool job_reader_reject(struct job_reader *reader, const char *cause, GError **error);

const struct job_file_facts *job_reader_facts(const struct job_reader *reader);
