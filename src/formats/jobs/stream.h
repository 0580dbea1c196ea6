/* The bytes of a file or of standard input, decompressed if they are gzip or zstd.
 * Errors give the cause, and leave it to the caller to name the file. */
#pragma once

#include "base/error.h"

struct stream;

struct stream *stream_open(const char *path, GError **error);
void stream_close(struct stream *stream);

/* Reads up to `size` bytes; *count is 0 only at the end. */
bool stream_read(struct stream *stream, char *out, size_t size, size_t *count, GError **error);
