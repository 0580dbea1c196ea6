/* The licences that a job gets. Slurm cannot join a choice, `a|b`, to the gate's, so the gate's
 * script leaves the first on the job and the whole choice in its comment, and mete chooses. */
#pragma once

#include "daemon/external/state/state.h"

/* As Slurm shows them, or else the one that was chosen. */
const char *licenses_of(const struct tracked *job, const struct external_job *told);
/* Moves each waiting job whose licence is taken to another of its choice that is free. */
void licenses_choose(struct external_driver *driver);
