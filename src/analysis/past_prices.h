/* The prices at which a scheduler's runs ended, which need not be today's. */
#pragma once

#include "analysis/job_frame.h"

/* For the row that was added last. Either every row gets one, or none does. */
void past_prices_note(struct job_frame *job_frame, const struct run_cost *cost);

/* For a closed job frame, whose setting has today's price. That gives way to the price and the
 * currency of the period's runs. False if they have several currencies; it then has none. */
bool past_prices_settle(struct job_frame *job_frame);
