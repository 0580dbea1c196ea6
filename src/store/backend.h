/* The change from one back end to another. Jobs that have ended, the bank and usage carry on. */
#pragma once

#include "store/store.h"

/* False, with nothing changed, while any job waits or runs. */
bool backend_store_switch(struct store *store, int64_t now_s);
/* The time of the last change, and the last job id until then; 0 if there was none. */
int64_t backend_store_switched_s(struct store *store);
int64_t backend_store_switched_id(struct store *store);
