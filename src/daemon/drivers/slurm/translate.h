/* From Slurm's account of a job to the engine's. */
#pragma once

#include "daemon/external/state/state.h"

/* What the job asks for, and its files. Sets `has_foreign_dependency`. */
struct submission *translate_job(struct external_driver *driver, struct tracked *job,
                                 const struct external_job *told);

/* Whether the job needs something of its nodes that the engine cannot see, so that Slurm must be
 * left to choose them. */
bool translate_needs_slurms_choice(const struct tracked *job, const struct job_view *view);
