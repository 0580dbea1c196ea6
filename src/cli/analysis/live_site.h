/* The running scheduler's nodes and accounts. */
#pragma once

#include "analysis/site_facts.h"

/* Adds each of the two only if `site` has none yet. `state` is the value of --state, or NULL. */
bool live_site_read(const char *state, struct site_facts *site, GError **error);
