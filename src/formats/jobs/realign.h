/* sacct quotes nothing, so a delimiter or a line break in a name looks like any other. The edges of
 * the cells are found again from what each column can hold. */
#pragma once

#include "formats/jobs/layout.h"

enum alignment {
    ALIGNED,
    ALIGNMENT_NONE,
    ALIGNMENT_AMBIGUOUS, /* there are two, and more than free text differs between them */
};

/* If ALIGNED, the cells have been joined so that there is one for each place. */
enum alignment realign(struct layout *layout, struct cells *cells);
