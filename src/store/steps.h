/* The uses of srun in each run. What srun says of one is kept as a JSON object. */
#pragma once

#include "model/run.h"
#include "store/store.h"

/* Later ones of a run are numbered and not recorded. It is Slurm's default MaxStepCount. */
#define STEPS_RECORDED_MAX 40000

void step_store_create_table(struct store *store);
/* Returns its number, from 0. */
int64_t step_store_add(struct store *store, struct run_id run, int64_t start_s,
                       const json_t *facts);
/* Adds to its facts. It does nothing for one that has ended. */
void step_store_end(struct store *store, struct run_id run, int64_t number, int64_t end_s,
                    const json_t *facts);
/* The facts, with `step`, `start` and `end`, of so many from the number `first` on. */
json_t *step_store_list(struct store *store, struct run_id run, int64_t first, int64_t most);
