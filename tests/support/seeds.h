/* Seeds for a property test, which prints the one that it failed at.
 * METE_SEED=N runs that seed alone, and METE_SEEDS=N so many from METE_SEED (or 1) on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct seeds {
    uint32_t current;
    uint32_t used_count;
    bool is_running;
};

/* The test finds its struct seeds in *state. */
#define seeded_test(test) cmocka_unit_test_setup_teardown(test, seeds_set_up, seeds_tear_down)
int seeds_set_up(void **state);
int seeds_tear_down(void **state);

/* Moves `current` on; false once all have run. */
bool seeds_next(struct seeds *seeds, uint32_t default_count);
/* False where the environment chose the seeds, which then need not reach every case. */
bool seeds_are_the_default(void);
