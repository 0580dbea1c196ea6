/* Chooses which points of a grid to try, in rounds whose points can be tried at once. A small grid
 * is tried whole. Else half the budget is spread over it, and the rest goes ever closer to the best
 * point so far. The rounds depend on nothing but the arguments. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct search Search;

/* Axis N has sizes[N] places, at least one. The sizes are copied. */
struct search *search_new(const uint32_t *sizes, size_t axes, size_t budget, uint32_t seed);
void search_free(struct search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* How many points will be tried, at most. */
size_t search_length(const struct search *search);

/* New points, each an array with a place for every axis that lives as long as the search; none when
 * it is over. `best` is an earlier point, or NULL. Unref the result. */
GPtrArray *search_next_round(struct search *search, const uint32_t *best);
