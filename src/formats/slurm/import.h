/* Turns a Slurm site's configuration into the text of a policy. */
#pragma once

#include "formats/slurm/site.h"
#include "model/policy.h"

/* A setting that the policy lacks, or holds only roughly. */
struct slurm_omission {
    const char *setting; /* `MaxMemPerCPU=7150` */
    const char *why;
    const char *kind;  /* of the entries that have it */
    GPtrArray *owners; /* their names; none for the cluster's own settings */
    const char *file;  /* of the first of them */
    int line;
    bool is_limit; /* it holds jobs back in Slurm */
};

typedef struct slurm_import {
    char *text; /* commented YAML, which ends with the omissions */
    struct policy *policy;
    GPtrArray *omissions;
    GPtrArray *other_keys; /* those that say how Slurm runs, and not what it decides */
    GStringChunk *texts;
} SlurmImport;

/* NULL on error. The result borrows from `site`. */
struct slurm_import *slurm_import(const struct slurm_site *site, GError **error);
void slurm_import_free(struct slurm_import *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmImport, slurm_import_free)

/* One sentence. Free with g_free. */
char *slurm_omission_describe(const struct slurm_omission *omission);

/* A sentence for each of the imported limits that would stop a job that `ours` allows. */
GPtrArray *slurm_tighter_limits(const struct slurm_import *theirs, const struct policy *ours);
