/* What the engine remembers of unfinished jobs beside their progress: promises, kept bookings and
 * evictions. Most jobs have no row. */
#pragma once

#include "engine/engine.h"
#include "store/store.h"

void job_memory_store_create_table(struct store *store);

/* `booking` is from placement_to_text, or NULL. */
void job_memory_store_set(struct store *store, int64_t job_id, const struct job_memory *memory,
                          const char *booking);
/* Zeroes `memory` if there is no row. Returns the booking or NULL; free it with g_free. */
char *job_memory_store_get(struct store *store, int64_t job_id, struct job_memory *memory);
