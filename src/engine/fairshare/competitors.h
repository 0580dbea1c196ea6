/* What one holder owes others. Two holders compete where their paths in the tree part, so the other
 * one's competitor is its account at that level, or the user within a common account. */
#pragma once

#include "engine/fairshare/fairshare.h"

#define NO_COMPETITOR (-1)

/* The index of a share node. NO_COMPETITOR if the two rank as one, or the other has no shares. */
int32_t competitor_of(const struct fairshare *fairshare, int32_t holder, int32_t other);

/* The usage by which the competitor is behind the holder's side, for their shares; negative if it
 * is ahead. These two go by the last refresh. */
double competitor_is_owed(struct fairshare *fairshare, int32_t competitor, int32_t holder,
                          double holders_usage_to_come, int64_t now_s);
/* All usage counts as no less than this rate would have given lately. */
double holder_part_of_all_usage(struct fairshare *fairshare, int32_t holder, double least_rate,
                                int64_t now_s);
