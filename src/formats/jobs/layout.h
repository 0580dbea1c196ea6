/* Which column each cell of a table's rows belongs to, and how a row becomes a record. */
#pragma once

#include "formats/jobs/cells.h"
#include "formats/jobs/columns.h"
#include "formats/jobs/format.h"

struct place {
    char *heading;
    const struct column *column; /* NULL if the heading is unknown */
    int rank;
    bool is_read;
};

struct layout {
    struct place *places;
    guint count;
    struct spelling spelling;
    bool has_id;
    bool has_owner; /* a user or a partition, which sacct leaves empty for steps */
};

/* Also knows the headings that --column maps. */
struct heading layout_find_heading(const struct job_file_options *options, const char *text);

/* Replaces the places; a layout starts zeroed. Warns of columns that it passes over. */
bool layout_set(struct layout *layout, struct cells *headings, const struct job_file *file,
                GError **error);
void layout_release(struct layout *layout);

/* There is a cell for each place. ROW_STEP, ROW_RECORD, ROW_MALFORMED, or ROW_FAILED if the file
 * cannot be understood without an option. The record borrows the cells' text. */
enum row layout_read(struct layout *layout, struct cells *cells, struct job_record *record,
                     GError **error);
