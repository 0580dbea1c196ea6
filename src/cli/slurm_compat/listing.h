/* Jobs that must be sorted before they are printed. It keeps only what will be printed of each, and
 * what it is sorted by, as a whole job takes fifty times the room. */
#pragma once

#include "cli/slurm_compat/layout.h"

typedef struct listing Listing;

/* It borrows the keys. Rows that tie go by their `position`, and then as they were added. */
struct listing *listing_new(const struct sort_key *keys);
void listing_free(struct listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Takes over the text, which may hold zero bytes. */
void listing_add(struct listing *listing, const json_t *row, GString *text);
/* Adds each row with its cells. */
void listing_add_rows(struct listing *listing, const struct layout *layout, const json_t *rows);

/* Each text in its turn, and then NULL; or, if `row` is given, NULL also while the next comes after
 * that. Nothing may be added from the first call on. */
const char *listing_next(struct listing *listing, const json_t *row);
/* Prints those, which must be cells. */
void listing_print(struct listing *listing, const struct layout *layout, const json_t *row);
