/* Jobs with their outcomes, as `mete history` lists them. */
#pragma once

#include "formats/json.h"

void print_job_outcomes(const json_t *jobs);
