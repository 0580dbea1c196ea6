/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *activity;
    bool on_terminal;
    int percent_shown; /* -1: none */
};

struct progress progress_begin(const char *activity);
/* `progress` is a struct progress; the signature suits a callback. */
void progress_show(void *progress, int64_t done, int64_t total);
/* Wipes the bar. */
void progress_end(const struct progress *progress);
