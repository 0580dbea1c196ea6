/* hwloc, loaded when it is wanted: at the start of every `mete` it would cost a fifth of the time.
 * Its inline helpers cannot be used, as they call the library by name. */
#pragma once

#include "base/error.h"

#include <hwloc.h>

#define HWLOC_FUNCTIONS(EACH)                                                                      \
    EACH(bitmap_alloc)                                                                             \
    EACH(bitmap_free)                                                                              \
    EACH(bitmap_next)                                                                              \
    EACH(get_cpubind)                                                                              \
    EACH(get_nbobjs_by_depth)                                                                      \
    EACH(get_obj_by_depth)                                                                         \
    EACH(get_type_depth)                                                                           \
    EACH(topology_destroy)                                                                         \
    EACH(topology_init)                                                                            \
    EACH(topology_is_thissystem)                                                                   \
    EACH(topology_load)                                                                            \
    EACH(topology_restrict)

/* `hwloc.topology_init` is hwloc_topology_init, and so on. */
struct hwloc {
#define MEMBER(name) __typeof__(hwloc_##name) *(name);
    HWLOC_FUNCTIONS(MEMBER)
#undef MEMBER
};

/* The library stays loaded until the process ends. */
bool hwloc_library_load(struct hwloc *hwloc, GError **error);
