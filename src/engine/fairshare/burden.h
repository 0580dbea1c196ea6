/* How much a user and their account have had. Unlike a rank, this tells one who has had a little
 * more from one who has had much more, so that another factor can order those who are about equal.
 */
#pragma once

#include "engine/fairshare/fairshare_factors.h"

#define BURDEN_OF_THE_FAR_BEHIND 0.7
#define BURDEN_OF_THE_AHEAD 1.1
#define BURDEN_OF_THE_FAR_AHEAD 1.5

const struct burden *burden_of_user(struct fairshare_factors *factors, int32_t index);
/* The user's usage for each share against what is typical among their siblings: 1 where all get
 * their due. */
double burden_among_users(struct fairshare_factors *factors, int32_t index);
/* That, times the account's if it is over 1. An account that is behind is helped as a whole. */
double burden_with_accounts(struct fairshare_factors *factors, int32_t index);
/* Whether the user is far behind siblings who typically have had much of the machine each, in an
 * account that is not ahead. */
bool burden_is_crowded_out(struct fairshare_factors *factors, int32_t index);
/* For an entry, not the root, whose usage has changed. */
void burden_note_usage(const struct share_entry *entry, double usage_before);
