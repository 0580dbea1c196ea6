#include "support/check.h"

#include <math.h>
#include <string.h>

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("`%s` is missing from `%s`", part, text ? text : "(null)");
}

void assert_error_says(GError **error, const char *part)
{
    assert_contains(*error ? (*error)->message : "(no error)", part);
    g_clear_error(error);
}

void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.12g is not within %g of %.12g", actual, tolerance, expected);
}
