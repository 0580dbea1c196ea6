/* A model as a file: JSON with a format version. docs/models.md specifies it. */
#pragma once

#include "replay/habits/habits.h"

#include <stdio.h>

/* The caller checks the stream for errors. */
void habits_write(const struct habits *habits, FILE *out);
/* `-` is standard input. NULL on error. */
struct habits *habits_read(const char *path, GError **error);
