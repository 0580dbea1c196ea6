/* SQLite writes its log with two calls for each page, which takes a twentieth of a short job's
 * time. This layer over its default file system gathers the writes of a commit. They reach the file
 * before its sync, and other connections look only after that, so it needs `synchronous = FULL`. */
#pragma once

#include <stdbool.h>

struct gathered_log;

/* It serves one connection, and must outlast it. */
struct gathered_log *gathered_log_new(void);
/* The name with which that connection is opened. */
const char *gathered_log_vfs(const struct gathered_log *log);

/* These two accept NULL. Gathering begins before a commit, and ends at the first sync. What is left
 * when the commit is over belongs to one that failed, and is dropped. */
void gathered_log_set_gathering(struct gathered_log *log, bool gathers);
void gathered_log_free(struct gathered_log *log);
