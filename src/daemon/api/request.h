/* How a client's request is served. A handler goes in a table of request types that ends with a
 * zeroed entry; api.c lists the tables. */
#pragma once

#include "daemon/api/api.h"
#include "engine/view.h"
#include "model/error_code.h"
#include "store/store.h"

/* Everything is borrowed for the call. */
struct request {
    const struct caller *caller;
    bool by_operator;
    json_t *arguments; /* an object, not to be trusted */
    int64_t now_s;
    struct scheduler *scheduler;
    struct store *store;
    struct engine *engine;   /* to ask; request_apply changes it */
    const struct bank *bank; /* likewise */
    struct policy *policy;
    /* A handler that only reads may set this and return NULL with no error: it is then called again
     * when that job has ended. */
    int64_t awaited_job;
    struct call_progress *progress; /* these two are for turns.h */
    char *reply_text;
};

/* Returns the reply, or NULL with an error. A failure of the store need not be checked: it replaces
 * the reply. */
typedef json_t *request_handler(struct request *request, GError **error);

enum request_flag {
    /* It runs inside the round's transaction, and its reply is held until that is on disk. Other
     * requests run after the commit, and must change nothing. */
    REQUEST_WRITES = 1 << 0,
    REQUEST_FOR_OPERATORS = 1 << 1,
};

struct request_type {
    const char *name;
    request_handler *handle;
    unsigned flags;
};

/* Gives the engine an event, at the request's time, and stores what it decides, ledger entries
 * included. Only for REQUEST_WRITES. */
bool request_apply(struct request *request, struct event event, GError **error);

/* Whether the caller is an operator, or coordinates this account or one above it. */
bool request_manages_account(const struct request *request, const char *account);
