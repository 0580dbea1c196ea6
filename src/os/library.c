#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

/* conda writes its own prefix into the path as it installs the program. So the name is found in it
 * here, where the compiler cannot work it out beforehand. */
void *library_open(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    return library ? library : dlopen(strrchr(path, '/') + 1, RTLD_NOW | RTLD_GLOBAL);
}
