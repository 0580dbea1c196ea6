/* What a job would cost: asking for it, and showing it. */
#pragma once

#include "formats/json.h"
#include "formats/submit_options.h"

/* Prints the quote of the scheduler, or of --policy: each term, or JSON with --json. */
bool quote_print(const struct submit_options *options, const struct submission *submission,
                 GError **error);

/* Two lines, from the JSON of quote_to_json. */
void quote_print_brief(const json_t *quote);
