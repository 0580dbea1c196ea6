/* A file that is read whole. It may be a pipe, or a device that never ends. */
#pragma once

#include "base/error.h"

/* `noun` is what the file should be, as in `a policy`. NULL on error. */
GString *text_file_read(const char *path, const char *noun, int most_mib, GError **error);
