/* What `scontrol show` prints of each kind of thing, for record_print. */
#pragma once

#include "cli/slurm_compat/layout.h"

extern const struct field job_record[];
extern const struct field partition_record[];
extern const struct field node_record[];
extern const struct field config_record[];
