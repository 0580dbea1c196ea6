#pragma once

#include "base/table.h"

/* The table of `mete queue`, from the text of the replies to `queue_rows`, which it cuts up. */
struct table *queue_table_new(char *rows);
