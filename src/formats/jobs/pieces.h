/* `sacct -T` cuts runs at the edges of a dump's period. Rows that may be such pieces are held back,
 * and those of one run are joined. */
#pragma once

#include "formats/jobs/run_filter.h"

/* Periods end at midnight; where there are several files, at any full hour. */
bool may_be_piece(const struct job_record *record, GTimeZone *zone, bool has_several_files);

struct pieces *pieces_new(void);
void pieces_free(struct pieces *pieces);

/* Keeps a copy. False if it has that very piece already. */
bool pieces_add(struct pieces *pieces, const struct job_record *record,
                const struct row_origin *origin);
/* After the last was added: the next whole run. Its text lasts as long as `pieces`. */
bool pieces_take(struct pieces *pieces, struct job_record *record, struct row_origin *origin);
