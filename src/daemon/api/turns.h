/* For a handler with more to do than one turn allows. It returns what one of these returns, which
 * is NULL, and is called again in a later round. Others are served meanwhile, so nothing that it
 * has borrowed lasts until then. */
#pragma once

#include "daemon/api/request.h"

/* What the handler last gave to keep; NULL in its first turn. It is freed when the call ends. */
void *turn_state(const struct request *request);
void turn_keep(struct request *request, void *state, GDestroyNotify free_state);

json_t *turn_go_on(struct request *request, void *state, GDestroyNotify free_state);
/* With nothing to do for now. */
json_t *turn_wait(struct request *request);

/* Before a turn that shows an estimated start. If this is false, the handler returns NULL and is
 * called again when they are ready. For a later page, those of the first will do. */
bool turn_has_estimates(struct request *request);

/* Work aside runs on a thread, and may touch nothing but its state. As that is mostly a large copy,
 * a request that anyone may make first waits for room. */
bool turn_has_room_aside(const struct request *request);
json_t *turn_go_aside(struct request *request, void (*work)(void *state), void *state,
                      GDestroyNotify free_state);

/* For a long result that can be made from a copy. `copy` gives that, or NULL with an error; `make`
 * takes it over, and runs aside if the copy has many `rows`. A handler returns this in every turn.
 */
json_t *turn_answer_from_copy(struct request *request,
                              void *(*copy)(struct request *request, size_t *rows, GError **error),
                              json_t *(*make)(void *copy), GError **error);
