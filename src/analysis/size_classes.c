#include "analysis/size_classes.h"

#include <inttypes.h>

void size_classes_name(struct names *names)
{
    names_number(names, "0");
    names_number(names, "1");
    for (int64_t below = 1; below < INT32_MAX; below *= 4) {
        g_autofree char *name = g_strdup_printf("%" PRId64 "-%" PRId64, below + 1, 4 * below);
        names_number(names, name);
    }
}

uint32_t size_class_of(int32_t cpus)
{
    uint32_t number = NO_NAME + 1;
    for (int64_t most = 0; most < cpus; most = MAX(1, 4 * most))
        number++;
    return number;
}
