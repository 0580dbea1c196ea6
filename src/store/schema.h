/* The database's tables, and their version. */
#pragma once

#include "store/store.h"

/* False for a database that a later mete wrote. It writes nothing. */
bool schema_is_supported(struct store *store, const char *path, GError **error);
bool schema_is_current(struct store *store);
/* Applies the steps that the database lacks, inside the caller's transaction. */
void schema_upgrade(struct store *store);
