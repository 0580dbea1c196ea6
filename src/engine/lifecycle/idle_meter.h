/* Charges `charge_idle_to` for reserved CPU time that the reservation's own jobs leave unused. */
#pragma once

#include "engine/queue/state.h"

struct meter {
    struct idle_meter reading;
    int64_t used_cpus;
    double units_per_cpu_hour;
};

struct meter *idle_meters_new(const struct engine *engine);

/* Counts a running job in (+1) or out (-1). Advance the meters first. */
void idle_meters_count(struct engine *engine, const struct job *job, int sign);
/* Charges at the end of each occurrence, and daily within a longer one. */
void idle_meters_advance(struct engine *engine, int64_t time_s);
/* One that charges nobody is never advanced, and counts as read up to now. */
struct idle_meter idle_meters_reading(const struct engine *engine, int32_t reservation);
void idle_meters_restore(struct engine *engine, const struct idle_meter *reading);
/* Charges now for any occurrence under way that does not go on in the successor. */
void idle_meters_close(struct engine *engine, const struct engine *successor);

int64_t idle_meters_next_charge_s(const struct engine *engine);
/* The end of an occurrence that was in force when a job last started or ended, or TIME_NEVER. */
int64_t idle_meters_open_until_s(const struct engine *engine);
