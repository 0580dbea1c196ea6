/* A cell that cannot be read costs only itself, unless the row then lacks what every figure needs:
 * its CPUs, its run time or any date. */
#pragma once

#include "formats/jobs/draft.h"
#include "formats/jobs/format.h"

/* Of one row. It starts zeroed. */
typedef struct losses {
    GError *first;
    uint32_t fields; /* enum record_field */
    int count;
    int cut_short; /* among those, by a narrow column */
} Losses;

void losses_clear(struct losses *losses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Losses, losses_clear)

/* Takes `cause`. `fields` are those that the cell would have given. */
void losses_add(struct losses *losses, const char *heading, uint32_t fields, GError *cause);

/* Finishes the draft, and reports what was lost. ROW_RECORD or ROW_MALFORMED. */
enum row losses_finish_row(struct losses *losses, struct draft *draft, const struct dates *dates,
                           struct job_file *file, GError **error);
