/* Submissions and jobs in the store. */
#pragma once

#include "engine/view.h"
#include "model/submission.h"
#include "store/store.h"

#include <sys/types.h>

#define NOT_A_TASK (-1)
/* Above any id that Slurm or a local scheduler gives. */
#define FIRST_IMPORTED_ID INT64_C(5000000001)

/* What a caller is to a job. A hold is lifted only with the authority that placed it. Stored. */
enum authority {
    AUTHORITY_NONE,
    AUTHORITY_OWNER,
    AUTHORITY_COORDINATOR,
    AUTHORITY_OPERATOR,
};

typedef struct stored_job {
    int64_t id;
    int64_t submission_id; /* of a task: the array's id */
    int32_t task;          /* its index, or NOT_A_TASK */
    uid_t uid;
    gid_t gid;
    char *user;
    char *name;
    char *tag;

    /* As the engine last gave them. */
    char *account;
    char *partition;
    char *qos;
    int64_t time_limit_s;
    struct amounts amounts;
    char *gres; /* asked for on each node, GPUs too; NULL if none, or before schema 4 */

    enum job_state state;
    char *reason; /* of its end; may be NULL */
    char *detail;
    struct job_progress progress;
    enum authority hold;
    int64_t end_s; /* TIME_NONE while it waits or runs */
} StoredJob;

void stored_job_free(struct stored_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredJob, stored_job_free)

/* `15`, or `15_3` for a task. */
struct job_id_text stored_job_label(const struct stored_job *job);
/* The same by its id, which stands for a job that is not stored. */
struct job_id_text job_store_label(struct store *store, int64_t id);

/* `tasks` is any task of the array, or zeroed. */
void job_store_add_submission(struct store *store, int64_t id, const struct submission *submission,
                              struct array_task tasks);
/* Takes back a submission, and its jobs up to `last_job_id`. */
void job_store_remove_submission(struct store *store, int64_t id, int64_t last_job_id);
/* With the job's updates, but the request as it was submitted. The outline lacks the script, the
 * arguments, the environment and the array's text. */
struct submission *job_store_outline(struct store *store, const struct stored_job *job,
                                     struct array_task *task, GError **error);
struct submission *job_store_submission(struct store *store, const struct stored_job *job,
                                        struct array_task *task, GError **error);

/* Uses the job's ids, task, tag, hold and progress.submit_s. */
void job_store_add(struct store *store, const struct stored_job *job,
                   const struct job_request *request);
/* Stores the request, and the other fields that `mete update` may change. */
void job_store_update(struct store *store, int64_t id, const struct submission *updated);
void job_store_set_view(struct store *store, const struct job_view *view);
void job_store_set_hold(struct store *store, int64_t id, enum authority hold);
/* From the ACTION_END that ends the job. */
void job_store_end(struct store *store, const struct action *end);

/* NULL if there is no such job. */
struct stored_job *job_store_get(struct store *store, int64_t id);
/* With the past of its dependencies as it was when it was stored. Free with g_free. */
struct job_request *job_store_request(struct store *store, int64_t id, GError **error);
/* 0 where there is none. The last id is among those that count up from 1. */
int64_t job_store_last_id(struct store *store);
int64_t job_store_find_task(struct store *store, int64_t array_id, int64_t index);
/* Rows of an index and an id, in order from the first index to the last, which may be lower. */
struct rows *job_store_tasks_between(struct store *store, int64_t array_id, int32_t first,
                                     int32_t last);
bool job_store_is_array(struct store *store, int64_t id);
bool job_store_any_unfinished(struct store *store);
bool job_store_any_running(struct store *store);

/* Arrays of int64_t ids, rising. Unref them. */
GArray *job_store_unfinished(struct store *store);

void job_store_index_ended_tasks(struct store *store);
struct dependency_past job_store_past(struct store *store, int64_t target_id, bool whole_array);

/* A state by its name, and the five columns from `cpus` to `billing`. */
enum job_state job_state_in(const struct rows *rows, int column, enum job_state if_absent);
struct amounts amounts_in(const struct rows *rows, int first);

/* Of an array's tasks. `states` is a list such as `FAILED,TIMEOUT`. */
bool job_store_array_has_one_run(struct store *store, int64_t array_id);
bool job_store_array_is_unfinished(struct store *store, int64_t array_id);
bool job_store_array_has(struct store *store, int64_t array_id, const char *states);
