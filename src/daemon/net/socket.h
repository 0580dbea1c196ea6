/* Clients' connections: it reads requests, hands them out fairly among users, writes replies, and
 * cuts off whoever stalls or floods. It knows nothing of what a request means. */
#pragma once

#include "formats/json.h"

#include <event2/event.h>
#include <sys/socket.h>

struct server;
struct connection;

struct server *server_new(struct event_base *base, const char *state_dir, GError **error);
/* Hangs up on every client, and removes the socket. */
void server_free(struct server *server);

bool server_has_requests(const struct server *server);
bool server_has_parked(const struct server *server);
/* Gives every user a new allowance of time. */
void server_begin_round(struct server *server);
/* The oldest complete request of a user who has time left, or NULL. It stays, whatever its client
 * does, until it is answered or parked. */
struct connection *server_next_request(struct server *server);
/* Counts time against the allowance of the connection's user. */
void connection_spend(struct connection *connection, int64_t duration_us);

struct ucred connection_peer(const struct connection *connection);
/* The request, borrowed; NULL if it is not JSON. */
json_t *connection_message(struct connection *connection);

/* Sends the result or, where that is NULL, the error. The connection is not to be used again. */
void connection_answer(struct connection *connection, json_t *result, const GError *error);
/* The same, for a result that is JSON already. */
void connection_answer_with_text(struct connection *connection, const char *result);
/* Its client then sees the connection close only when this process has ended. */
void connection_hold_until_exit(struct connection *connection);
/* Sets a request aside until server_wake names the job; it is then handed out again. */
void connection_park(struct connection *connection, int64_t job_id);
void server_wake(struct server *server, int64_t job_id);
