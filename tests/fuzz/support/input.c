#include "fuzz/support/input.h"

#include "os/spawn.h"

#include <string.h>
#include <unistd.h>

char *input_text(const uint8_t *data, size_t size)
{
    return g_strndup(size ? (const char *)data : "", size);
}

const char *input_file(const uint8_t *data, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0)
        file = memory_file_new("", NULL);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        g_error("cannot write the input");
    return path;
}

bool input_leads_outside(const char *text)
{
    for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
        if (slash == text || !g_ascii_isalnum(slash[-1]))
            return true;
    return false;
}

void ignore_warning(G_GNUC_UNUSED const char *format, ...)
{
}
