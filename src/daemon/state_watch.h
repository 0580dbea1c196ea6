/* What others do to the state directory while the scheduler runs. */
#pragma once

#include "store/store.h"

struct state_watch;

/* Once the database is open. Free it only after that is closed, whose locks would go with it. */
struct state_watch *state_watch_new(const char *state_dir);
void state_watch_free(struct state_watch *watch);

/* Fails if what the store went on to write would be lost, or would damage another database. It
 * has then saved what it can, and the store is only to be closed. */
bool state_watch_check_database(const struct state_watch *watch, struct store *store,
                                GError **error);
bool state_watch_has_socket(const struct state_watch *watch);
/* If standard error is the directory's log, and that has grown large, begins another. */
void state_watch_turn_log(struct state_watch *watch);
