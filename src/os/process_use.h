/* What trees of processes use now, as /proc shows it to anyone. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct tree_use {
    pid_t root;   /* which is not counted itself */
    double cpu_s; /* of the processes below it, and of those that they have waited for */
    int64_t memory_kib;
    int64_t peak_kib; /* of the largest process */
};

/* Fills in each struct tree_use by its root, with one look at every process. */
void process_use_measure(GArray *trees);
/* 0 if there is no such process. */
int64_t process_peak_kib(pid_t pid);
/* Whether the processes below this one hold more memory of their own than that. Files that they
 * map do not count, and pages that they share count once. It reads no other process. */
bool process_tree_exceeds(pid_t root, int64_t memory_kib);
/* Whether under a tenth of the machine's memory is available. */
bool memory_is_short(void);
