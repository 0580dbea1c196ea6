/* Which column each cell of a table's rows belongs to, and how a row becomes a record. */
#pragma once

#include "formats/jobs/cells.h"
#include "formats/jobs/columns.h"
#include "formats/jobs/losses.h"

/* Of a place that --column chose. */
#define MAPPED_RANK (-1)

struct place {
    char *heading;
    const struct column *column; /* NULL if the heading is unknown */
    int rank;
    bool is_read;
    bool is_in_days; /* see struct spelling */
    bool has_points; /* its whole numbers were saved as `1001.0` */
};

struct layout {
    struct place *places;
    guint count;
    struct spelling spelling;
    /* Each is NULL if there is none. */
    const struct place *id;
    const struct place *raw_id;
    const struct place *name;
    const struct place *owner; /* one that sacct fills for every job, and leaves empty for steps */
    bool has_times;
    bool tells_of_steps;
    /* Of the last job whose row was read. */
    char job_id[32];
    char job_name[32];
    bool guessed_at_steps;
};

/* Also knows the headings that --column maps. */
struct heading layout_find_heading(const struct job_file_options *options, const char *text);

/* Replaces the places; a layout starts zeroed. Warns of columns that it passes over. */
bool layout_set(struct layout *layout, struct cells *headings, const struct job_file *file,
                GError **error);
void layout_release(struct layout *layout);

/* The place from which that column is read, or NULL. */
struct place *layout_place(const struct layout *layout, const char *name);

/* There is a cell for each place. ROW_STEP, ROW_RECORD, ROW_MALFORMED, or ROW_FAILED if the file
 * cannot be understood without an option. The draft borrows the cells' text; of a step it has
 * only what that used. */
enum row layout_read(struct layout *layout, struct cells *cells, struct job_file *file,
                     struct draft *draft, GError **error);
