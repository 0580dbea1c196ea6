/* What the statistics say, in plain words. */
#pragma once

#include "formats/json.h"

#define say(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

/* `CPUs` for `cpu`, and so on. */
const char *held_noun(const char *name);

/* Each returns an array of sentences that owns them. */
GPtrArray *findings_of(const json_t *statistics);
/* What was left out, and why. */
GPtrArray *caveats_of(const json_t *statistics, GTimeZone *zone);
/* Those of them that are about the rows and their costs, which an invoice has too. */
void add_input_caveats(GPtrArray *sentences, const json_t *figures);

/* Free each with g_free. The files of `input`: `a.txt and b.txt`, or `the scheduler's history`. */
char *input_of(const json_t *figures);
/* `partition gpu · from jobs.txt under site.yaml · times in UTC`. */
char *source_of(const json_t *figures, GTimeZone *zone);
/* The same after the period: `2026-01-01 to 2026-03-31 · `. */
char *scope_of(const json_t *statistics, GTimeZone *zone);
