/* Users and operators: they take the scenario's steps in order, and ask again until they have an
 * answer. */
#pragma once

#include "world.h"

/* Serves one request as the scenario's operator. Takes over the arguments. NULL if it is refused.
 */
json_t *client_ask(struct world *world, const char *name, json_t *arguments);

/* Sends some of the steps that are due. Returns their replies, which count only once they are
 * passed to clients_hear. */
json_t *clients_send(struct world *world);
void clients_hear(struct world *world, const json_t *replies);

/* One question, after a round. The answer does not matter; that it changes nothing does. */
void clients_look(struct world *world);
/* One change that the scenario lacks, of which nobody awaits the reply. */
void clients_meddle(struct world *world);

/* When they next have something to send, or TIME_NEVER. */
int64_t clients_next_s(const struct world *world);
/* As the live scheduler takes it. Interned. */
const char *live_policy_text(const struct scenario *scenario, int32_t index);
/* The key of a deposit. Free with g_free. */
char *deposit_key(const struct world *world, const struct step *step);
