/* What a run used of what it held, and what would have been enough. */
#pragma once

#include "analysis/held.h"
#include "model/record.h"

/* Use is sampled, by default every 30 s under Slurm, so a briefer run's peak is easily missed. */
#define TELLING_RUNTIME_S MINUTE_S

struct efficiency {
    /* CPUs and GPUs at work on average, and the peak of memory. NaN where it was not measured. */
    double used[HELD_COUNT];
    /* Never more than it held, and just that where nothing speaks for less. */
    double sufficient[HELD_COUNT];
    double energy_j;       /* or NaN */
    double saved_fraction; /* of its charge, had it asked for no more */
    const char *id;
};

/* False if the record measured nothing, or its run is not over. It leaves `id` NULL, and estimates
 * `saved_fraction`, which a caller who knows the rates may set. */
bool efficiency_of(const struct job_record *record, struct efficiency *efficiency);
/* The part of its charge that paid for nothing: what could be saved, and what would still idle. */
double efficiency_idle_fraction(const struct efficiency *efficiency, bool has_gpus);
