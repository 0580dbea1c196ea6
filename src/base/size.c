#include "base/size.h"

#include <math.h>
#include <string.h>

static bool read_unit(const char *suffix, double *mib_per_unit)
{
    static const char letters[] = "KMGTP";
    *mib_per_unit = 1;
    if (*suffix == '\0')
        return true;
    suffix += *suffix == ' ';
    const char *letter = *suffix ? strchr(letters, g_ascii_toupper(*suffix)) : NULL;
    if (!letter)
        return false;
    *mib_per_unit = pow(1024, (double)(letter - letters - 1));
    suffix++;
    return !*suffix || !g_ascii_strcasecmp(suffix, "B") || !g_ascii_strcasecmp(suffix, "iB");
}

bool size_parse(const char *text, int64_t *size_mib, GError **error)
{
    char *suffix = NULL;
    double count = g_ascii_strtod(text, &suffix);
    bool plain_decimal = suffix > text && suffix == text + strspn(text, "0123456789.");
    double mib_per_unit = 0;
    if (!plain_decimal || !read_unit(suffix, &mib_per_unit))
        return failure(error, "`%s` is not a size; write 512M, 240G or 2T", text);
    double mib = ceil(count * mib_per_unit);
    if (mib > (double)SIZE_MAX_MIB)
        return failure(error, "the size `%s` is over 1,024P", text);
    *size_mib = (int64_t)mib;
    return true;
}

struct size_text size_format(int64_t size_mib)
{
    struct size_text out;
    const char *unit = "MGTP";
    double count = (double)size_mib;
    for (; count >= 1024 && unit[1]; unit++)
        count /= 1024;
    g_snprintf(out.text, sizeof out.text, "%g%c", round(count * 10) / 10, *unit);
    return out;
}
