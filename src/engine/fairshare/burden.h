/* How much a user and their account have had. Unlike a rank, this tells one who has had a little
 * more from one who has had much more, so that another factor can order those who are about equal.
 */
#pragma once

#include "engine/fairshare/fairshare_factors.h"

const struct burden *burden_of_user(struct fairshare_factors *factors, int32_t index);
/* For an entry, not the root, whose usage has changed. */
void burden_note_usage(const struct share_entry *entry, double usage_before);
