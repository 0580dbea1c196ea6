/* Limits as Slurm's caps, each of which lies on a QOS, an account or a user. */
#pragma once

#include "formats/slurm/export/exporter.h"

struct placed_cap {
    const struct limit *limit;
    enum measure measure;
    struct item *holder;
    enum limit_scope scope; /* as Slurm adds it up; the holder may stand for a user or account */
    const char *kind;       /* the same text for all caps of which Slurm heeds only one */
};

/* Sets the cap, unless the holder has a lower one, and adds it to `placed`. */
void place_cap(struct exporter *exporter, struct placed_cap cap, GArray *placed);
/* Every rule of a policy binds, but of Slurm's like caps only the first. Notes where that differs.
 */
void note_precedence(struct exporter *exporter, const GArray *placed);
void note_limit(struct exporter *exporter, const struct limit *limit, const char *why);
