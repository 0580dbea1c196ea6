#include "os/allocator.h"

#include <glib.h>
#include <limits.h>
#include <malloc.h>
#include <stdbool.h>
#include <sys/resource.h>

#define THREAD_HEAP_BYTES (64 << 20)

#ifdef __GLIBC__
#define SET(parameter, value) mallopt(parameter, value)
#else
#define SET(parameter, value) (void)0
#endif

static bool addresses_are_limited(void)
{
    struct rlimit memory;
    return getrlimit(RLIMIT_AS, &memory) == 0 && memory.rlim_cur != RLIM_INFINITY;
}

void allocator_share_one_heap_if_limited(void)
{
    if (addresses_are_limited())
        allocator_share_one_heap();
}

void allocator_share_one_heap(void)
{
    SET(M_ARENA_MAX, 1);
}

void allocator_keep_freed_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    SET(M_MMAP_MAX, 0);
    SET(M_TRIM_THRESHOLD, INT_MAX);
}

void allocator_grow_in_large_steps(void)
{
    if (!addresses_are_limited())
        SET(M_TOP_PAD, THREAD_HEAP_BYTES);
}

void allocator_merge_blocks_at_once(void)
{
    SET(M_MXFAST, 0);
}

void allocator_leave_to_exit(void *block)
{
    static void *volatile kept; /* so that a leak checker can reach it */
    g_assert(!kept);
    kept = block;
}
