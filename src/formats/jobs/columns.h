/* The columns of tables of jobs, by mete's names, sacct's and other common ones, and how each cell
 * is read. */
#pragma once

#include "formats/jobs/draft.h"
#include "formats/jobs/values.h"

/* What a cell may hold, for finding its edges where nothing is quoted. */
enum shape {
    SHAPE_SINGLE,    /* never the delimiter */
    SHAPE_FREE_TEXT, /* anything */
    SHAPE_FEATURES,
    SHAPE_TRES,
    SHAPE_HOSTS,
    SHAPE_WORDS, /* a list, with commas */
    SHAPE_PARTITIONS,
    SHAPE_JOB_ID,
};

/* How one file spells its values. */
struct spelling {
    struct dates dates;
    enum decimal_mark decimal_mark;
    bool is_sacct;
    bool is_in_days; /* the cell at hand: a spreadsheet saved its column as day numbers */
};

struct cell;

struct column {
    const char *name;
    /* Other headings, best first, in lower case and without punctuation. sacct's have a `!`. */
    const char *aliases;
    bool (*read)(const struct cell *cell); /* NULL: known, and of no use */
    size_t offset;                         /* into struct draft */
    uint32_t gives;                        /* enum record_field */
    enum shape shape;
    bool of_steps;                 /* it is read in the row of a step too */
    const struct job_field *field; /* of one of job_csv_further_fields */
};

struct heading {
    const struct column *column; /* NULL if there is no such column */
    int rank;                    /* of two headings for one column, the lower is read */
    bool is_sacct;               /* hardly anything but sacct writes it */
};

/* Letter case, spaces and punctuation do not matter. */
struct heading heading_find(const char *text);
/* NULL if no column's name comes close. */
const char *column_nearest(const char *name);

/* `text` is not empty, and the draft borrows it. Errors give only the cause. */
bool column_read(const struct column *column, const char *text, struct spelling *spelling,
                 struct draft *draft, GError **error);
