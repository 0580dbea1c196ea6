/* Sets of ids, as rising arrays of int64_t. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Makes a set of any such array: it sorts, and drops repeats. */
void ids_sort(GArray *ids);
bool ids_have(const GArray *ids, int64_t id);
