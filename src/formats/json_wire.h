/* JSON between mete's own parts. Jansson spends over a hundred instructions on each byte, and every
 * job brings its whole environment. These take plain text and whole numbers in bulk, and leave the
 * rest to Jansson, so they agree with it. */
#pragma once

#include "formats/json.h"

/* As JSON_COMPACT. */
void json_append(GString *text, const json_t *value);
/* An object or an array with no key twice; NULL for anything else. */
json_t *json_parse(const char *text, size_t length);
