/* Reads job files for the harnesses. */
#pragma once

#include "fuzz/support/input.h"

/* Reads the bytes as a job file, and writes its jobs as CSV and SWF. */
void convert_jobs(const uint8_t *data, size_t size);
/* The same, behind a line that settles the format, so that every input reaches its reader. */
void convert_jobs_after(const char *first_line, const uint8_t *data, size_t size);
