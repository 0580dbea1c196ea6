/* Starts a helper of the scheduler's, with nothing inherited that was not asked for. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define SPAWN_PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* The child leads a new session, has default signals and exactly `environment`. Its descriptor i is
 * descriptors[i], or /dev/null where that is -1; `count` is at least 3. Returns its pid, or -1. */
pid_t spawn_helper(const char *program, const char *const *arguments,
                   const char *const *environment, const int *descriptors, int count,
                   GError **error);

/* Runs one with no environment, and returns what it writes (free it with g_free); NULL on error. It
 * is killed if it takes longer than so long. */
char *helper_output(const char *program, const char *const *arguments, int most_ms, GError **error);

/* A file in memory that holds `text`, open at its start; -1 on error. */
int memory_file_new(const char *text, GError **error);
int memory_file_of_bytes(const char *bytes, size_t length, GError **error);

/* Goes on after a short write. False leaves the cause in errno. */
bool write_all(int descriptor, const char *bytes, size_t length);

/* `g_auto(Descriptor) file = open(...)` closes it at the end of the block. */
typedef int Descriptor;
void descriptor_close(int descriptor);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, descriptor_close, -1)
