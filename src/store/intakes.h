/* Large arrays whose tasks are being added over several transactions. The tasks are held meanwhile,
 * and the array has been taken once its submission is stored. */
#pragma once

#include "store/store.h"

void intake_store_create_table(struct store *store);

/* `stays_held` says whether the submission itself asks for that. */
void intake_store_begin(struct store *store, int64_t array_id, bool stays_held);
void intake_store_end(struct store *store, int64_t array_id);
bool intake_store_has(struct store *store, int64_t array_id);

/* Before an engine is restored: releases the arrays that were taken, and removes the others. */
void intake_store_settle(struct store *store);
