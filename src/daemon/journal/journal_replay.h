/* `mete verify`: checks a journal, whose lines journal.h describes. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct replay_totals {
    int64_t engines;
    int64_t events;
    int64_t decisions;
};

/* Gives a journal's events to fresh engines. The first decision that differs is an error. */
bool journal_replay(const char *path, struct replay_totals *totals, GError **error);
