/* Job files of any format, told apart by content, and read one record at a time. */
#pragma once

#include "model/policy.h"
#include "model/record.h"

struct job_file_options {
    const char *timezone; /* of local dates; NULL: the file's own, else `default_zone` */
    const char *columns;  /* `a,b,c`, for a file without a header */
    bool strict;          /* a malformed row is an error */
    GTimeZone *default_zone;
    /* Columns that a file with a header must have: `cpus,runtime|start+end`. May be NULL. */
    const char *needed_columns;
    void (*warn)(const char *format, ...) G_GNUC_PRINTF(1, 2);
};

/* What the files read so far say beside their records. */
struct job_file_facts {
    int64_t records; /* well-formed ones */
    int64_t malformed;
    int32_t pool_cpus; /* the largest machine that a header names, or 0 */
    int64_t origin_s;  /* the earliest instant from which a file counts its times */
    GTimeZone *zone;   /* from the `timezone` option or the first file with one; or NULL */
};

typedef struct job_reader JobReader;

/* Reads the files in turn; `-` is standard input. The arguments are borrowed for its life. */
struct job_reader *job_reader_new(name_list paths, const struct job_file_options *options,
                                  GError **error);
void job_reader_free(struct job_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobReader, job_reader_free)

/* False at the end, and on an error; `error` must not be NULL. Malformed rows are reported, counted
 * and passed over. The record's text is borrowed until the next call. */
bool job_reader_next(struct job_reader *reader, struct job_record *record, GError **error);
/* Counts and reports the last record as malformed after all. False under `strict`. */
bool job_reader_reject(struct job_reader *reader, const char *cause, GError **error);

const struct job_file_facts *job_reader_facts(const struct job_reader *reader);
