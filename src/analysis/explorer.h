/* Sums for each account, user and slice of time, from which a page's script adds up any period and
 * any part of the tree of accounts. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* NULL if there are too many users for a page. Else a new reference to an object with these keys.
 *
 *   periods   the names of the slices, as fine as the page's size allows; perhaps none
 *   accounts  by number, [name, the parent's number or 0]; number 0 is for jobs without one
 *   users     names, by number
 *   measures  the names of the sums
 *   cells     in one flat list, for each cell: its account, user and period, and then its sums
 *
 * The period is -1 for jobs without a date, and where there are no periods. Names without cells
 * are null. */
json_t *explorer_of(const struct job_frame *job_frame);
