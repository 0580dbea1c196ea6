/* Finds a table's header, and what parts its cells, in the first lines of a file. */
#pragma once

#include "formats/jobs/layout.h"

struct header {
    int64_t line;          /* the last that belongs to it; 0 if --columns stands for it */
    struct cells headings; /* with the rows' delimiter and quoting */
    GArray *widths;        /* struct span, for a table of fixed width; else NULL */
    bool is_sacct;
};

/* False if there is none, and then there is nothing to release. */
bool header_find(struct header *header, const struct job_file_options *options, char **head);
void header_release(struct header *header);

/* How many cells are known headings; 0 if any looks like data. Takes the cells. */
guint header_count_known(const struct job_file_options *options, struct cells *cells);

/* Cuts the text of `cells` at fixed places. False if something stands between two columns. */
bool cut_at_widths(struct cells *cells, const GArray *widths);
