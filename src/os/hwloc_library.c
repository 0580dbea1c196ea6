#include "os/hwloc_library.h"

#include "os/library.h"

#include <dlfcn.h>

static void *find(void *library, const char *name, const char **missing)
{
    void *function = dlsym(library, name);
    if (!function)
        *missing = name;
    return function;
}

bool hwloc_library_load(struct hwloc *hwloc, GError **error)
{
    void *library = library_open(HWLOC_LIBRARY);
    if (!library)
        return failure(error, "cannot load hwloc (%s); install your system's package of it",
                       dlerror());
    const char *missing = NULL;
#define FIND(name) hwloc->name = find(library, "hwloc_" #name, &missing);
    HWLOC_FUNCTIONS(FIND)
#undef FIND
    return !missing || failure(error, "%s has no %s; mete needs hwloc 2", HWLOC_LIBRARY, missing);
}
