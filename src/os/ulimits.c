#include "os/ulimits.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const struct {
    const char *key;
    int resource;
} limits[] = {
    {"AS=", RLIMIT_AS},         {"CORE=", RLIMIT_CORE},   {"CPU=", RLIMIT_CPU},
    {"DATA=", RLIMIT_DATA},     {"FSIZE=", RLIMIT_FSIZE}, {"MEMLOCK=", RLIMIT_MEMLOCK},
    {"NOFILE=", RLIMIT_NOFILE}, {"NPROC=", RLIMIT_NPROC}, {"RSS=", RLIMIT_RSS},
    {"STACK=", RLIMIT_STACK},
};

char *ulimits_read(void)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) != 0)
            continue;
        g_string_append_printf(text, "%s%s", text->len ? "," : "", limits[i].key);
        if (limit.rlim_cur != RLIM_INFINITY)
            g_string_append_printf(text, "%llu", (unsigned long long)limit.rlim_cur);
    }
    return g_string_free(text, FALSE);
}

void ulimits_apply(const char *text)
{
    for (size_t i = 0; text && i < G_N_ELEMENTS(limits); i++) {
        const char *found = strstr(text, limits[i].key);
        struct rlimit limit;
        if (!found || getrlimit(limits[i].resource, &limit) != 0)
            continue;
        const char *number = found + strlen(limits[i].key);
        rlim_t wanted = g_ascii_isdigit(*number) ? strtoull(number, NULL, 10) : RLIM_INFINITY;
        limit.rlim_cur = MIN(wanted, limit.rlim_max);
        setrlimit(limits[i].resource, &limit);
    }
}
