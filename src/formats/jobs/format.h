/* What a format of job files must provide. reader.c lists the formats. */
#pragma once

#include "formats/job_reader.h"
#include "formats/jobs/lines.h"

/* Of each kind of slip. */
#define REPORTS_MAX 20

#define KNOWN_FORMATS                                                                              \
    "sacct's tables and JSON, Slurm's jobcomp log, the accounting logs of PBS, TORQUE, LSF "       \
    "(lsb.acct) and Grid Engine, SWF, and CSV with a header"

/* The file being read. */
struct job_file {
    const char *name;
    const struct job_file_options *options;
    struct lines *lines;
    int64_t row_line;         /* where the current row begins; 0 where an error has no line */
    int64_t rows_with_losses; /* in all files so far */
    /* A format sets these from its header. */
    GTimeZone *zone; /* the file's own; owned */
    int dump;
    bool ids_are_unique;  /* see struct row_origin */
    bool may_have_pieces; /* see pieces.h */
    int32_t pool_cpus;
    int64_t origin_s; /* starts as the previous file's, which a file without a header continues */
};

enum row {
    ROW_RECORD,
    ROW_NOTHING,   /* a line that tells of no job */
    ROW_STEP,      /* a part of a job that has a row of its own */
    ROW_MALFORMED, /* the error has the cause, and reading can go on */
    ROW_FAILED,
    ROW_END,
};

struct job_format {
    /* `head` is the file's first lines. Returns the format's state, or NULL if this is not it. */
    void *(*recognise)(const struct job_file_options *options, char **head);
    /* `record` comes blank. Errors give only the cause. */
    enum row (*read)(void *state, struct job_file *file, struct job_record *record, GError **error);
    void (*free)(void *state);
};

extern const struct job_format swf_format;
extern const struct job_format pbs_format;
extern const struct job_format jobcomp_format;
extern const struct job_format lsf_format;
extern const struct job_format grid_engine_format;
extern const struct job_format sacct_json_format;
extern const struct job_format table_format;

/* Where the file's local dates are. */
GTimeZone *job_file_zone(const struct job_file *file);
/* Whether one of the first lines matches the regular expression. */
bool head_has_line(char **head, const char *pattern);
/* The next line that is neither blank nor a comment, of a scheduler's log with a run in each. */
enum row job_file_next_entry(struct job_file *file, struct line *line, GError **error);
/* ROW_RECORD for a line, else ROW_END or ROW_FAILED. */
enum row job_file_next_line(struct job_file *file, struct line *line, GError **error);
