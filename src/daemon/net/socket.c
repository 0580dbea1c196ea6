#include "daemon/net/socket.h"

#include "daemon/api/api.h"
#include "formats/json_wire.h"
#include "protocol/protocol.h"
#include "protocol/state_dir.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUEST_DEADLINE_S 10
#define REPLY_DEADLINE_S 60
#define USER_CONNECTIONS_MAX 512
#define USER_BUFFERED_MAX_BYTES (8 * REQUEST_MAX_BYTES)
#define ACCEPTS_AT_ONCE 32
#define CHUNK_BYTES 65536

/* In the order in which connections are given up when their user has too many. */
enum phase {
    PHASE_READING,
    PHASE_PARKED,
    PHASE_WRITING,
    PHASE_QUEUED,
    PHASE_SERVED,
    PHASE_COUNT,
};

struct user {
    uid_t uid;
    GQueue phases[PHASE_COUNT]; /* connections, oldest first */
    unsigned connection_count;
    size_t buffered_bytes;
    int64_t spent_us;
};

struct connection {
    struct server *server;
    struct user *user;
    struct ucred peer;
    int socket;
    enum phase phase;
    GList link;
    struct event *ready;
    struct event *deadline;
    struct evbuffer *buffer; /* the request, then the reply */
    size_t counted_bytes;
    json_t *message;
    int64_t awaited_job;
};

struct server {
    struct event_base *base;
    char *socket_path;
    ino_t socket_inode;
    int socket;
    struct event *accepting;
    GPtrArray *users; /* those who are connected, or were in the last round */
    unsigned connection_count;
    unsigned connection_max;
};

static void enter_phase(struct connection *connection, enum phase phase)
{
    g_queue_unlink(&connection->user->phases[connection->phase], &connection->link);
    g_queue_push_tail_link(&connection->user->phases[phase], &connection->link);
    connection->phase = phase;
    event_del(connection->ready);
    event_del(connection->deadline);
}

static void hang_up(struct connection *connection)
{
    struct user *user = connection->user;
    g_queue_unlink(&user->phases[connection->phase], &connection->link);
    user->buffered_bytes -= connection->counted_bytes;
    user->connection_count--;
    connection->server->connection_count--;
    event_free(connection->ready);
    event_free(connection->deadline);
    evbuffer_free(connection->buffer);
    json_decref(connection->message);
    close(connection->socket);
    g_free(connection);
}

/* Drops the user's least useful connection, other than one that is in use. */
static bool shed_one(struct user *user, const struct connection *spared)
{
    for (enum phase phase = 0; phase < PHASE_SERVED; phase++) {
        for (GList *link = user->phases[phase].head; link; link = link->next) {
            if (link->data != spared) {
                hang_up(link->data);
                return true;
            }
        }
    }
    return false;
}

static void count_buffer(struct connection *connection)
{
    struct user *user = connection->user;
    user->buffered_bytes -= connection->counted_bytes;
    connection->counted_bytes = evbuffer_get_length(connection->buffer);
    user->buffered_bytes += connection->counted_bytes;
    while (user->buffered_bytes - connection->counted_bytes > USER_BUFFERED_MAX_BYTES)
        if (!shed_one(user, connection))
            break;
}

static bool may_retry(void)
{
    return errno == EAGAIN || errno == EINTR;
}

/* False once the connection is gone. */
static bool write_reply(struct connection *connection)
{
    bool broken = evbuffer_write(connection->buffer, connection->socket) < 0 && !may_retry();
    bool goes_on = !broken && evbuffer_get_length(connection->buffer) > 0;
    if (goes_on)
        count_buffer(connection);
    else
        hang_up(connection);
    return goes_on;
}

static void read_request(struct connection *connection)
{
    char chunk[CHUNK_BYTES];
    ssize_t size = recv(connection->socket, chunk, sizeof chunk, 0);
    if (size <= 0) {
        if (size == 0 || !may_retry())
            hang_up(connection);
        return;
    }
    const char *end = memchr(chunk, '\n', (size_t)size);
    evbuffer_add(connection->buffer, chunk, (size_t)(end ? end - chunk : size));
    count_buffer(connection);
    g_autoptr(GError) error = NULL;
    if (connection->counted_bytes > REQUEST_MAX_BYTES) {
        (void)failure_as(&error, CODE_TOO_LARGE, NULL,
                         "the request is larger than the limit of %zu MiB",
                         REQUEST_MAX_BYTES >> 20);
        connection_answer(connection, NULL, error);
    } else if (end && json_has_more_values((const char *)evbuffer_pullup(connection->buffer, -1),
                                           connection->counted_bytes, REQUEST_VALUES_MAX)) {
        (void)failure_as(&error, CODE_TOO_LARGE, NULL,
                         "the request holds more than the limit of %d values", REQUEST_VALUES_MAX);
        connection_answer(connection, NULL, error);
    } else if (end) {
        enter_phase(connection, PHASE_QUEUED);
    }
}

static void on_socket(int socket G_GNUC_UNUSED, short what, void *data)
{
    struct connection *connection = data;
    if ((what & EV_TIMEOUT) || connection->phase == PHASE_PARKED)
        hang_up(connection);
    else if (connection->phase == PHASE_READING)
        read_request(connection);
    else
        write_reply(connection);
}

/* The deadline is for the whole phase, so a trickle of bytes does not put it off. */
static void await_socket(struct connection *connection, enum phase phase, int deadline_s)
{
    enter_phase(connection, phase);
    event_assign(connection->ready, connection->server->base, connection->socket,
                 EV_PERSIST | (phase == PHASE_WRITING ? EV_WRITE : EV_READ), on_socket, connection);
    event_add(connection->ready, NULL);
    if (deadline_s)
        event_add(connection->deadline, &(struct timeval){.tv_sec = deadline_s});
}

static struct user *user_at(const struct server *server, unsigned index)
{
    return g_ptr_array_index(server->users, index);
}

static struct user *find_user(struct server *server, uid_t uid)
{
    for (unsigned i = 0; i < server->users->len; i++)
        if (user_at(server, i)->uid == uid)
            return user_at(server, i);
    struct user *user = g_new0(struct user, 1);
    user->uid = uid;
    g_ptr_array_add(server->users, user);
    return user;
}

static void shed_from_busiest(struct server *server)
{
    struct user *busiest = NULL;
    for (unsigned i = 0; i < server->users->len; i++)
        if (!busiest || user_at(server, i)->connection_count > busiest->connection_count)
            busiest = user_at(server, i);
    if (busiest)
        shed_one(busiest, NULL);
}

static void admit(struct server *server, int socket, struct ucred peer)
{
    struct user *user = find_user(server, peer.uid);
    if (user->connection_count >= USER_CONNECTIONS_MAX)
        shed_one(user, NULL);
    if (server->connection_count >= server->connection_max)
        shed_from_busiest(server);

    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .server = server,
        .user = user,
        .peer = peer,
        .socket = socket,
        .link.data = connection,
        .ready = event_new(server->base, socket, 0, on_socket, connection),
        .deadline = evtimer_new(server->base, on_socket, connection),
        .buffer = evbuffer_new(),
    };
    g_queue_push_tail_link(&user->phases[PHASE_READING], &connection->link);
    user->connection_count++;
    server->connection_count++;
    await_socket(connection, PHASE_READING, REQUEST_DEADLINE_S);
    read_request(connection);
}

static void on_connect(int listener, short what G_GNUC_UNUSED, void *server)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            if (errno == EMFILE || errno == ENFILE)
                shed_from_busiest(server);
            return;
        }
        struct ucred peer;
        socklen_t size = sizeof peer;
        if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
            admit(server, socket, peer);
        else
            close(socket);
    }
}

/* Clients may take half of the descriptors; the rest are for jobs and the store. */
static unsigned most_connections(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)MIN(files.rlim_cur / 2, G_MAXINT);
}

struct server *server_new(struct event_base *base, const char *state_dir, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_SOCKET, NULL);
    int socket = protocol_listen(state_dir);
    if (socket < 0) {
        (void)failure(error, "cannot listen on %s: %s", path, g_strerror(errno));
        return NULL;
    }
    chmod(path, geteuid() == 0 ? 0666 : 0600);
    struct stat status = {0};
    stat(path, &status);
    struct server *server = g_new(struct server, 1);
    *server = (struct server){
        .base = base,
        .socket_path = g_steal_pointer(&path),
        .socket_inode = status.st_ino,
        .socket = socket,
        .accepting = event_new(base, socket, EV_READ | EV_PERSIST, on_connect, server),
        .users = g_ptr_array_new_with_free_func(g_free),
        .connection_max = most_connections(),
    };
    event_add(server->accepting, NULL);
    return server;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    /* The directory may have been replaced, and the socket there be another scheduler's. */
    struct stat status;
    if (stat(server->socket_path, &status) == 0 && status.st_ino == server->socket_inode)
        unlink(server->socket_path);
    for (unsigned i = 0; i < server->users->len; i++)
        while (shed_one(user_at(server, i), NULL))
            continue;
    g_ptr_array_unref(server->users);
    event_free(server->accepting);
    close(server->socket);
    g_free(server->socket_path);
    g_free(server);
}

static bool has_any(const struct server *server, enum phase phase)
{
    for (unsigned i = 0; i < server->users->len; i++)
        if (user_at(server, i)->phases[phase].length)
            return true;
    return false;
}

bool server_has_requests(const struct server *server)
{
    return has_any(server, PHASE_QUEUED);
}

bool server_has_parked(const struct server *server)
{
    return has_any(server, PHASE_PARKED);
}

void server_begin_round(struct server *server)
{
    for (unsigned i = server->users->len; i-- > 0;) {
        user_at(server, i)->spent_us = 0;
        if (user_at(server, i)->connection_count == 0)
            g_ptr_array_remove_index(server->users, i);
    }
}

struct connection *server_next_request(struct server *server)
{
    for (unsigned i = 0; i < server->users->len; i++) {
        struct user *user = user_at(server, i);
        struct connection *connection = g_queue_peek_head(&user->phases[PHASE_QUEUED]);
        if (connection && user->spent_us < USER_ALLOWANCE_US) {
            enter_phase(connection, PHASE_SERVED);
            return connection;
        }
    }
    return NULL;
}

void connection_spend(struct connection *connection, int64_t duration_us)
{
    connection->user->spent_us += duration_us;
}

struct ucred connection_peer(const struct connection *connection)
{
    return connection->peer;
}

json_t *connection_message(struct connection *connection)
{
    size_t size = evbuffer_get_length(connection->buffer);
    if (!connection->message && size)
        connection->message =
            json_parse((const char *)evbuffer_pullup(connection->buffer, -1), size);
    return connection->message;
}

/* Returns the buffer, emptied of the request. */
static struct evbuffer *begin_reply(struct connection *connection)
{
    g_clear_pointer(&connection->message, json_decref);
    evbuffer_drain(connection->buffer, evbuffer_get_length(connection->buffer));
    return connection->buffer;
}

static void send_reply(struct connection *connection)
{
    if (write_reply(connection))
        await_socket(connection, PHASE_WRITING, REPLY_DEADLINE_S);
}

void connection_answer_with_text(struct connection *connection, const char *result)
{
    evbuffer_add_printf(begin_reply(connection), "{\"result\":");
    evbuffer_add(connection->buffer, result, strlen(result));
    evbuffer_add_printf(connection->buffer, "}\n");
    send_reply(connection);
}

void connection_answer(struct connection *connection, json_t *result, const GError *error)
{
    g_autoptr(Json) attachment = json_incref(json_object_get(result, PROTOCOL_ATTACHMENT));
    if (attachment)
        json_put_count(result, PROTOCOL_ATTACHMENT, (int64_t)json_string_length(attachment));
    g_autoptr(Json) reply =
        result ? json_pack("{sO}", "result", result) : protocol_error_reply(error);
    g_autofree char *line = json_to_text(reply);
    evbuffer_add(begin_reply(connection), line, strlen(line));
    evbuffer_add(connection->buffer, "\n", 1);
    if (attachment)
        evbuffer_add(connection->buffer, json_string_value(attachment),
                     json_string_length(attachment));
    send_reply(connection);
}

void connection_hold_until_exit(struct connection *connection)
{
    fcntl(connection->socket, F_DUPFD_CLOEXEC, 0);
}

void connection_park(struct connection *connection, int64_t job_id)
{
    /* The text is smaller than its tree, and is what counts against the user. */
    g_clear_pointer(&connection->message, json_decref);
    connection->awaited_job = job_id;
    await_socket(connection, PHASE_PARKED, 0);
}

void server_wake(struct server *server, int64_t job_id)
{
    for (unsigned i = 0; i < server->users->len; i++) {
        GList *link = user_at(server, i)->phases[PHASE_PARKED].head;
        while (link) {
            struct connection *connection = link->data;
            link = link->next;
            if (connection->awaited_job == job_id)
                enter_phase(connection, PHASE_QUEUED);
        }
    }
}
