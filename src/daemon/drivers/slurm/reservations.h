/* Where Slurm's reservations take jobs that the engine's would not. */
#pragma once

#include "daemon/external/state/state.h"

/* Adjusts a request that is otherwise complete. Sets `full_limit_s`, `review_s` and `is_attracted`.
 */
void reservations_apply(struct external_driver *driver, struct submission *submission,
                        struct tracked *job, const struct external_job *told);
