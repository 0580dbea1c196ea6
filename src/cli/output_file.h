/* A file that a command writes. It takes the place of an older one only when it is whole. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct output_file {
    FILE *stream;
    char *path;
    char *draft_path; /* NULL where the stream leads straight to its end, as for a pipe */
} OutputFile;

/* `-` is standard output. NULL on error. */
struct output_file *output_file_open(const char *path, GError **error);
bool output_file_commit(struct output_file *file, GError **error);
/* Discards what was not committed. */
void output_file_free(struct output_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)

/* Opens, writes and commits in one step. */
bool output_file_write(const char *path, const char *text, GError **error);

/* A usage error about `option` if `path` is the same regular file as one of `inputs`, which end
 * with NULL. */
bool output_spares_inputs(const char *option, const char *path, const char *const *inputs,
                          GError **error);
