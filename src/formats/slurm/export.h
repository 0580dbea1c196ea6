/* Turns a policy, or what it changes in another, into Slurm's settings. */
#pragma once

#include "model/policy.h"

/* A part of the policy that Slurm lacks, or holds only roughly. */
struct slurm_gap {
    const char *setting; /* `limits.campus` */
    const char *why;
};

typedef struct slurm_export {
    GPtrArray *conf_lines; /* with comments between them */
    GPtrArray *commands;   /* for a shell, to be run in order */
    GArray *gaps;
    GStringChunk *texts;
} SlurmExport;

/* `today` is the policy that Slurm has already, or NULL. Reservations begin from `now_s`. NULL if
 * a name cannot stand in Slurm's files. */
struct slurm_export *slurm_export(const struct policy *policy, const struct policy *today,
                                  int64_t now_s, GError **error);
void slurm_export_free(struct slurm_export *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmExport, slurm_export_free)
