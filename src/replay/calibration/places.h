/* What each past job held of each node. A record names at most the nodes, so the rest is packed as
 * a scheduler would have. */
#pragma once

#include "replay/calibration/past.h"

/* Sets the jobs' shares, and `knows_places`. */
void places_fill(struct past *past, const struct workload *workload);

/* How many parts, none of which spans nodes, such a job has; and what one of them needs. */
int64_t class_chunks(const struct past_class *class);
struct load class_chunk(const struct past_class *class);
/* How many of its parts fit in what one node has idle. */
int64_t class_chunks_within(const struct past_class *class, const struct load *chunk,
                            const struct load *idle, const struct hardware *hardware);

/* What an empty node has idle. */
struct load node_load(const struct hardware *hardware);
void load_take(struct load *idle, const struct past_share *share, int sign);
