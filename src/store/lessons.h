/* What run-time prediction has learnt, so that a restart forgets nothing. */
#pragma once

#include "store/cluster.h"

void lesson_store_add(struct store *store, const struct lesson *lesson);
/* Keeps these (struct lesson) in place of all others. */
void lesson_store_replace(struct store *store, const GArray *lessons);
/* Gives EVENT_LESSON for each, in the order in which they were added. */
void lesson_store_restore(struct store *store, event_sink *sink, void *context);
