/* glibc's malloc, set for the work that a command does. None of this changes a result. */
#pragma once

/* glibc reserves 64 MiB of addresses for each thread's heap. Under `ulimit -v`, a thread that gets
 * none would run out of memory on its smallest requests, even the one for the message that says so.
 */
void allocator_share_one_heap_if_limited(void);
/* Threads then use each other's freed blocks too, and take no address space of their own. */
void allocator_share_one_heap(void);

/* For work that takes and frees dozens of large blocks. Left alone, glibc gives each back to the
 * kernel, and the next one faults every page in anew. */
void allocator_keep_freed_memory(void);

/* For work on several threads. Their heaps would grow a page at a time, and each such step stops
 * the other cores. Pages that are never touched take no memory. */
void allocator_grow_in_large_steps(void);

/* glibc would merge all small freed blocks at some later call, which after a deep queue has gone
 * holds the scheduler's loop for tens of milliseconds. */
void allocator_merge_blocks_at_once(void);

/* For a command's last result, where to free it piece by piece takes as long as to print it. */
void allocator_leave_to_exit(void *block);
