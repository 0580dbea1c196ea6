/* Failures that reach a person. A message says where, what is wrong and what would be right. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define METE_ERROR (mete_error_quark())

/* The code of such an error is the program's exit status. */
enum exit_status {
    ERROR_FAILED = 1,
    ERROR_USAGE = 2,
};

GQuark mete_error_quark(void);

/* These set *error (which may be NULL) and are false, so that `return failure(...)` reads as one
 * step. They are macros so that static analysis sees the result. */
#define failure(error, ...) (g_set_error(error, METE_ERROR, ERROR_FAILED, __VA_ARGS__), false)
#define usage_failure(error, ...) (g_set_error(error, METE_ERROR, ERROR_USAGE, __VA_ARGS__), false)
