/* The files of a new, small cluster. Each function appends one. */
#pragma once

#include "model/policy.h"

#define NEW_CLUSTER_NAME "mete"

struct new_cluster {
    const struct policy *policy;
    const char *controller; /* the host of slurmctld, slurmdbd and mete */
    int64_t first_job_id;
    const char *start_options; /* for `mete start` */
};

void cluster_slurm_conf(GString *out, const struct new_cluster *cluster);
void cluster_gres_conf(GString *out, const struct new_cluster *cluster);
void cluster_cgroup_conf(GString *out, const struct new_cluster *cluster);
void cluster_slurmdbd_conf(GString *out, const struct new_cluster *cluster);
void cluster_gate_script(GString *out, const struct new_cluster *cluster);
void cluster_steps(GString *out, const struct new_cluster *cluster);
