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

/* Exactly one member is set. */
struct reply {
    json_t *result;
    GError *error;
    int64_t awaited_job; /* make the call again when this job has ended */
};

void reply_release(struct reply *reply);

/* Such a call is made inside the round's transaction, and its reply is held until that is on disk.
 * Any other is made after the commit. */
bool api_call_writes(const char *name);
/* Checks that the caller may, and runs the handler. `arguments` is borrowed, and counts as empty
 * unless it is an object. */
struct reply api_call(struct scheduler *scheduler, const struct caller *caller, const char *name,
                      json_t *arguments);
