/* The one way in for requests. A transport finds out who calls, and leaves the rest to this. */
#pragma once

#include "formats/json.h"

#include <sys/types.h>

/* How long one user is served in a round, before the others have their turn. */
#define USER_ALLOWANCE_US 10000

struct scheduler;

/* As the transport has authenticated them; nothing here is the client's word. */
struct caller {
    uid_t uid;
    gid_t gid;
    const char *user;
    const char *groups; /* `a,b,c` */
};

/* With their names from the system's user database, borrowed until this is next called. */
struct caller api_caller(struct scheduler *scheduler, uid_t uid, gid_t gid);

/* Exactly one member is set; but none from a turn after which the call goes on. */
struct reply {
    json_t *result;
    char *text; /* in place of a long result, its JSON; never from api_call */
    GError *error;
    int64_t awaited_job; /* make the call again when this job has ended */
};

void reply_release(struct reply *reply);

/* Such a call is made inside the round's transaction, and its reply is held until that is on disk.
 * Any other is made after the commit. */
bool api_call_writes(const char *name);
/* Checks that the caller may, and runs the handler to its end. `arguments` is borrowed, and counts
 * as empty unless it is an object. */
struct reply api_call(struct scheduler *scheduler, const struct caller *caller, const char *name,
                      json_t *arguments);

/* How far a call has come. It starts zeroed, and only the first two members are a transport's to
 * read. */
struct call_progress {
    bool goes_on;
    /* The handler tells the truth even after a failed commit, so its turns go on and its reply
     * stands. */
    bool sees_to_failure;

    bool is_in_one_go;
    int64_t idle_until_us;
    void *state;
    GDestroyNotify free_state;
    struct thread_task *aside;
    bool awaits_estimates;
    int64_t estimate_ticket;
};

/* The same as api_call, a few milliseconds at a time: while progress->goes_on, give it another turn
 * in a later round. */
struct reply api_turn(struct scheduler *scheduler, const struct caller *caller, const char *name,
                      json_t *arguments, struct call_progress *progress);
/* False while it only waits for a thread. Ask again after CALL_POLL_US. */
bool call_progress_is_due(const struct call_progress *progress);
#define CALL_POLL_US 2000
/* Gives up a call that goes on. */
void call_progress_release(struct scheduler *scheduler, struct call_progress *progress);
