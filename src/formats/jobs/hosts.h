/* The distinct hosts of a run, from a log that names one for each slot or chunk. */
#pragma once

#include "formats/jobs/draft.h"

struct hosts {
    GPtrArray *names;
    GHashTable *seen;
    GString *list;
};

struct hosts hosts_new(void);
void hosts_release(struct hosts *hosts);

void hosts_add(struct hosts *hosts, const char *name, size_t length);
/* Gives the draft its node list and count, and starts afresh. The list lasts until the next call.
 */
void hosts_give(struct hosts *hosts, struct draft *draft);
