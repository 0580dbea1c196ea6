/* What the harnesses share. A harness aborts where it finds a fault. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to any zero byte. Free with g_free. */
char *input_text(const uint8_t *data, size_t size);
/* The path of a file that holds the input until the next call. */
const char *input_file(const uint8_t *data, size_t size);
/* Whether the text might lead a parser to a file outside the working directory. */
bool input_leads_outside(const char *text);

void ignore_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
