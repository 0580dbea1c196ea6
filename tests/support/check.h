/* cmocka with the headers that it needs first, and the checks that it lacks. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

void assert_contains(const char *text, const char *part);
/* Checks that there is an error with this in its message, and clears it. */
void assert_error_says(GError **error, const char *part);
void assert_near(double actual, double expected, double tolerance);
