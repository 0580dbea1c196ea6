#pragma once

#include "base/table.h"
#include "formats/json.h"

/* The table of `mete queue`, from the replies to `queue_rows`. */
struct table *queue_table_new(const json_t *replies);
