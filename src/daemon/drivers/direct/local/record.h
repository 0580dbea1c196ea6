/* A run's file in the spool, by which a scheduler and a shepherd of different builds understand
 * each other. It is two JSON objects: the status, padded to a fixed size, and then the plan. The
 * scheduler writes both once; the shepherd overwrites the status, which needs no new disk space. */
#pragma once

#include "daemon/drivers/direct/launcher.h"
#include "os/cgroup.h"
#include "os/devices.h"
#include "os/process.h"

/* What a shepherd is to do. Nothing in it is text that the job's owner wrote. */
struct run_plan {
    char *mark; /* NAME=VALUE in the environment of the run's processes, and of no others */
    char *boot_id;
    char *user;
    uid_t uid;
    gid_t gid;
    struct grant grant;
    struct cgroup cgroup;
    char *barred_devices; /* for fence_raise; may be NULL */
    int64_t memory_mib;
    bool asks_for_memory; /* and has not just been given its CPUs' share */
    int64_t open_files;   /* the limit that the scheduler had before it raised its own */
    int64_t time_limit_s;
    int64_t grace_s; /* at that limit */
    struct limit_warning warning;
    bool has_script;
    struct process client; /* of an interactive job; otherwise its pid is 0 */
};

enum run_stage {
    STAGE_PLANNED, /* nothing of the job has run */
    STAGE_STARTED,
    STAGE_ENDED,
};

struct run_status {
    /* The file is reused, so a crash can leave another run's status under this one's name. Zero in
     * the record of a build that reused none. */
    struct run_id run;
    enum run_stage stage;
    struct process first; /* the job's first process, where there is no cgroup to find it by */
    bool interrupted;     /* it ended just after SIGTERM reached the shepherd, as in a shutdown */
    struct run_end end;
    pid_t shepherd;
};

/* These leave the cause of a failure in errno. */
bool record_create(int file, struct run_id id, const struct run_plan *plan);
bool record_write_status(int file, const struct run_status *status);

/* False if the file is incomplete. Release the plan, if one is asked for, either way. */
bool record_read(int file, struct run_plan *plan, struct run_status *status);
void run_plan_release(struct run_plan *plan);

/* Marks the run as ended now, in a way other than COMPLETED that needs a sentence. */
void run_status_fail(struct run_status *status, enum job_state outcome, const char *detail);
