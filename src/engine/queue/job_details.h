/* Most waiting jobs are plain: they wait for no time and no other job, and have never run. Such a
 * job holds only what its class does not, and has details of its own once it needs some. */
#pragma once

#include "base/pointers.h"
#include "engine/admission/refusal.h"
#include "model/job.h"

struct job;
struct job_class;

struct job_details {
    const struct job_request *request;
    struct refusal *refusal; /* NULL, or why this policy cannot run it */
    int64_t last_start_s;
    int64_t first_in_line_s; /* when its clock there began, if that is after it became eligible */
    int32_t evicted_for_run; /* the number of the run that it last made room for; 0: never */
    int32_t open_dependency; /* the terms before it are settled */
    uint32_t passed_delays;  /* as in job_memory: they stay so if their targets start again */
    GArray *waiters;         /* NULL, or the dependency terms that name it */
    GSequenceIter *namesake_link;
};

/* What a plain job has for details. Its request is empty, so it shows only that the job has no
 * dependency, begin time or deadline. */
extern const struct job_details no_details;

/* The job is in no table yet, and has no class. It is plain if `will_have_class`, and the request
 * allows it. */
struct job *job_new(int64_t id, const struct job_request *request, bool will_have_class);
/* For a job that is about to be freed. */
void job_free_details(struct job *job);
/* For a change. A plain job must have its class. */
struct job_details *job_own_details(struct job *job);
/* The same for a job that starts. Most never wait again, so a plain one's request borrows its texts
 * from the job and its class. It must stop that before it outlives the class. */
void job_borrow_details(struct job *job);
/* The request that borrowed goes to the blocks, as actions may point to it. */
void job_stop_borrowing(struct job *job, struct pointers *spent_blocks);
/* Makes a job plain, if it has a class and needs no details, and has the request that it was made
 * with. */
void job_drop_details(struct job *job);
/* Its texts last until the job or its request changes. */
struct job_request job_request_of(const struct job *job);
