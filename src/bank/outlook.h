/* How long an account's credit will last. */
#pragma once

#include "bank/state.h"

/* When the balance first comes to zero if it is spent at this steady rate, with credit beginning
 * and lapsing on its dates. `now_s` if there is none now; TIME_NEVER if it lasts a century. */
int64_t bank_runs_out_s(const struct bank *bank, const char *account, double micro_units_per_s,
                        int64_t now_s);
