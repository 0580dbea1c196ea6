/* Processes as /proc shows them. A pid and a start time together name one process for a whole boot,
 * so a reused pid is never taken for its earlier owner. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
    pid_t session;
    int64_t start_ticks;
    char name[16];
};

/* False if there is no such process, or it has ended. */
bool process_read(pid_t pid, struct process *process);
bool process_is_alive(pid_t pid, int64_t start_ticks);
/* Does nothing if the pid has passed to another process since it was read. */
void process_signal(const struct process *process, int signal);
void processes_signal(const GArray *processes, int signal);

/* These give arrays of struct process. Unref them. */
GArray *process_descendants(pid_t ancestor);
/* What is left of a job that nobody has watched: the processes of user `uid` that are `first` or
 * have `mark` (NAME=VALUE) in their environment, with their sessions and their descendants. */
GArray *process_strays(uid_t uid, const struct process *first, const char *mark);

/* Opens a deleted file through a process of this user and name that still has it open; or -1. */
int process_reopen_deleted(const char *name, const char *path, int flags);

/* Differs after each reboot. Free with g_free. */
char *boot_id_read(void);
