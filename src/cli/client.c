#include "cli/client.h"

#include "cli/command.h"
#include "formats/json_wire.h"
#include "protocol/protocol.h"
#include "protocol/state_dir.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define RETRY_PAUSE_US 100000
#define RETRIES_IN_SILENCE 50
#define CHUNK_BYTES 65536

/* While everyone's scheduler is away, a user should not be led to start a second one. */
static const char *remedy_for(const char *state_dir)
{
    bool is_for_root =
        geteuid() != 0 && state_dir_has_database(STATE_SYSTEM_DIR) &&
        (g_str_equal(state_dir, STATE_SYSTEM_DIR) || !state_dir_has_database(state_dir));
    return is_for_root ? "this machine's shared one is in " STATE_SYSTEM_DIR ", and root starts it"
                       : "`mete start` starts one";
}

int client_connect(const char *state, GError **error)
{
    g_autofree char *state_dir = state_dir_find(state);
    int connection = protocol_connect(state_dir);
    if (connection >= 0)
        return connection;
    if (errno == ENOENT || errno == ECONNREFUSED)
        (void)failure_as(error, CODE_NO_SCHEDULER, NULL, "no scheduler is running in %s; %s",
                         state_dir, remedy_for(state_dir));
    else
        (void)failure(error, "cannot reach the scheduler in %s: %s", state_dir, g_strerror(errno));
    return -1;
}

/* A failure shows when the reply is read: the scheduler may have said why it hung up. */
static void send_text(int connection, const GString *text)
{
    for (size_t done = 0; done < text->len;) {
        ssize_t sent = send(connection, text->str + done, text->len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += (size_t)MAX(sent, 0);
    }
}

/* Looks before it reads, so as to leave what follows the line. */
static bool receive_line(int connection, GString *line)
{
    char chunk[CHUNK_BYTES];
    for (;;) {
        ssize_t size = TEMP_FAILURE_RETRY(recv(connection, chunk, sizeof chunk, MSG_PEEK));
        if (size <= 0)
            return false;
        const char *end = memchr(chunk, '\n', (size_t)size);
        size = end ? end + 1 - chunk : size;
        if (recv(connection, chunk, (size_t)size, MSG_WAITALL) != size)
            return false;
        g_string_append_len(line, chunk, size);
        if (end)
            return true;
    }
}

static bool receive_attachment(int connection, json_t *result)
{
    size_t size = (size_t)json_integer_at(result, PROTOCOL_ATTACHMENT);
    if (!json_object_get(result, PROTOCOL_ATTACHMENT))
        return true;
    g_autofree char *bytes = g_malloc(size + 1);
    for (size_t done = 0; done < size;) {
        ssize_t more = TEMP_FAILURE_RETRY(recv(connection, bytes + done, size - done, 0));
        if (more <= 0)
            return false;
        done += (size_t)more;
    }
    json_object_set_new(result, PROTOCOL_ATTACHMENT, json_stringn_nocheck(bytes, size));
    return true;
}

static json_t *unwrap_reply(const json_t *reply, GError **error)
{
    json_t *result = json_object_get(reply, "result");
    if (result)
        return json_incref(result);
    protocol_read_error(reply, error);
    return NULL;
}

json_t *client_exchange(int connection, const char *request, json_t *arguments, GError **error)
{
    g_autoptr(Json) message = json_pack("{si ss so*}", "protocol", PROTOCOL_VERSION, "request",
                                        request, "arguments", arguments);
    g_autofree char *text = json_to_text(message);
    g_autoptr(GString) line = g_string_new(text);
    g_string_append_c(line, '\n');
    send_text(connection, line);

    g_string_truncate(line, 0);
    bool answered = receive_line(connection, line);
    g_autoptr(Json) reply = answered ? json_parse(line->str, line->len) : NULL;
    if (answered && receive_attachment(connection, json_object_get(reply, "result")))
        return unwrap_reply(reply, error);
    (void)failure_as(
        error, CODE_SCHEDULER_GONE, NULL,
        "the scheduler went away before it answered; check whether the request took effect");
    return NULL;
}

static json_t *call_once(const char *state, const char *request, json_t *arguments, GError **error)
{
    int connection = client_connect(state, error);
    if (connection < 0) {
        json_decref(arguments);
        return NULL;
    }
    json_t *result = client_exchange(connection, request, arguments, error);
    close(connection);
    return result;
}

/* Puts the list of the pages before in front of this page's own. */
static void join_page(json_t *page, const json_t *before)
{
    const char *key = json_text_at(before, PROTOCOL_JOINS);
    json_t *list = key ? json_object_get(before, key) : NULL;
    if (list && json_array_extend(list, json_object_get(page, key)) == 0)
        json_object_set(page, key, list);
}

json_t *client_call(const char *state, const char *request, json_t *arguments, GError **error)
{
    g_autoptr(Json) kept = arguments;
    g_autoptr(Json) reply = call_once(state, request, json_incref(kept), error);
    while (json_is_object(json_object_get(reply, PROTOCOL_MORE))) {
        g_autoptr(Json) before = reply;
        json_t *next = kept ? json_copy(kept) : json_object();
        json_object_update(next, json_object_get(before, PROTOCOL_MORE));
        reply = call_once(state, request, next, error);
        join_page(reply, before);
    }
    json_t *rows = json_object_get(reply, PROTOCOL_ROWS);
    return json_incref(rows ? rows : reply);
}

json_t *client_call_patiently(const char *state, const char *request, json_t *arguments,
                              GError **error)
{
    g_autoptr(Json) kept = arguments;
    g_autofree char *state_dir = state_dir_find(state);
    bool was_reached = false;
    for (int64_t retries = 0;; retries++) {
        g_autoptr(GError) cause = NULL;
        json_t *result = client_call(state_dir, request, json_incref(kept), &cause);
        if (result)
            return result;
        bool has_gone = error_is(cause, CODE_SCHEDULER_GONE);
        bool is_absent = has_gone || error_is(cause, CODE_NO_SCHEDULER);
        was_reached |= has_gone;
        bool may_return = was_reached || retries < RETRIES_IN_SILENCE;
        if (!is_absent || !may_return || !state_dir_has_database(state_dir)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        if (retries == RETRIES_IN_SILENCE)
            command_warn("the scheduler in %s is away; waiting for it to return", state_dir);
        g_usleep(RETRY_PAUSE_US);
    }
}
