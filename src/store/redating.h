/* What the store holds that a wrong clock can make wrong. */
#pragma once

#include "store/store.h"

/* Whether the time between the two would bring something that cannot be taken back: credit that
 * begins or lapses, a job's begin time or deadline, or a charge for an idle reservation. */
bool redating_finds_due(struct store *store, int64_t after_s, int64_t until_s);

/* For a scheduler whose time goes back by so much, to `now_s`. What is dated later moves back with
 * it; runs keep their lengths, and the ledger and the queue their order. Credit that has lapsed
 * before its time is deposited again. Needs a transaction. */
void redating_move_back(struct store *store, int64_t now_s, int64_t by_s);
