/* --gres and --tmp. */
#pragma once

#include "formats/submit_options.h"

/* What they say of GPUs. */
struct gres_gpus {
    bool are_given;
    bool go_first; /* they come from a stronger source than --gpus and its kin */
    int32_t per_node;
    const char *type; /* if there is just one; the submission's */
};

/* Sets the request's `gres`. One that is there already keeps the families that are not named. */
bool options_apply_gres(const struct submit_options *options, struct submission *submission,
                        struct gres_gpus *gpus, GError **error);
