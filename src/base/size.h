/* Amounts of memory, in MiB. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define BYTES_PER_MIB (INT64_C(1) << 20)
#define KIB_PER_MIB 1024.0
#define MIB_PER_GIB 1024
#define SIZE_MAX_MIB (INT64_C(1) << 40)

/* Reads `240G`, `1.5t`, `512MB`, `2GiB`: always binary, rounded up. A bare number is MiB. */
bool size_parse(const char *text, int64_t *size_mib, GError **error);

struct size_text {
    char text[24];
};

/* `512M`, `240G`, `1.5T`: at most one decimal. */
struct size_text size_format(int64_t size_mib);
