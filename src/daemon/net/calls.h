/* Calls from their arrival to their reply, whichever transport brought them.
 *
 * One that writes has its turn inside the round's transaction, and is answered after the commit.
 * Any other has its turn after that. Those that take several turns share one allowance a round. */
#pragma once

#include "daemon/api/api.h"

struct calls;

/* Whom to give the reply, which is borrowed. It is called once. */
struct replier {
    void (*reply)(void *client, const struct reply *reply);
    void *client;
};

struct calls *calls_new(struct scheduler *scheduler);
/* Tells those that are left that the scheduler has gone. Accepts NULL. */
void calls_free(struct calls *calls);

/* Between scheduler_begin and scheduler_commit. It copies what it needs, and returns whether the
 * call writes, and so has had its turn. */
bool calls_add(struct calls *calls, const struct caller *caller, const char *name,
               json_t *arguments, struct replier replier);

/* The steps of a round: before the commit, after it, and after the scheduler has acted. */
void calls_resume_writers(struct calls *calls);
void calls_answer_writers(struct calls *calls);
void calls_serve_readers(struct calls *calls);

bool calls_go_on(const struct calls *calls);
/* Whether one of those, of the writers or of the readers, is ready for its next turn. */
bool calls_are_due(const struct calls *calls, bool writers);
/* In this round, until they are answered. */
bool calls_had_writers(const struct calls *calls);
