/* Each account's statement for the period of a job frame; docs/invoices.md describes the JSON. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* The job frame must be closed, and have a period. A new reference. */
json_t *invoice_of(struct job_frame *job_frame);
