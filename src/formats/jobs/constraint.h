/* Slurm's --constraint, as a request's `features`. */
#pragma once

#include "base/error.h"

/* `a&(b|c)` gives `a&b|a&c`. Where nodes are to differ, as with `[a*2&b*4]`, any of those kinds
 * will do. The result is `text` itself or an interned string; NULL on error. */
const char *features_of_constraint(const char *text, GError **error);
