#include "protocol/protocol.h"

#include "protocol/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

const char *protocol_request_name(const json_t *message, GError **error)
{
    const char *name = json_text_at(message, "request");
    if (name && json_integer_at(message, "protocol") == PROTOCOL_VERSION)
        return name;
    if (!name)
        (void)failure_as(error, CODE_BAD_REQUEST, NULL,
                         "a request is one line of JSON, with `protocol` and `request`");
    else
        (void)failure_as(error, CODE_WRONG_PROTOCOL, NULL,
                         "the scheduler speaks protocol %d, and this client another; "
                         "use the same version of mete for both",
                         PROTOCOL_VERSION);
    return NULL;
}

json_t *protocol_error_reply(const GError *error)
{
    struct error_facts facts = error_facts(error);
    return json_pack("{so si ss so ss*}", "error", json_text(error->message), "status",
                     error_exit_status(error), "code", error_code_name(facts.code), "subject",
                     json_text(facts.subject), "reason", reason_name(facts.reason));
}

void protocol_read_error(const json_t *reply, GError **error)
{
    const char *message = json_text_at(reply, "error");
    int status = json_integer_at(reply, "status") == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED;
    g_set_error_literal(error, METE_ERROR, status,
                        message ? message : "the scheduler's reply cannot be read");
    error_add_facts(error, (struct error_facts){error_code_named(json_text_at(reply, "code")),
                                                json_text_at(reply, "subject"),
                                                reason_named(json_text_at(reply, "reason"))});
}

static void close_keeping_errno(int descriptor)
{
    int cause = errno;
    close(descriptor);
    errno = cause;
}

/* A path that is too long for the address is reached through the open directory. */
static struct sockaddr_un socket_address(const char *state_dir, int directory)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = sizeof address.sun_path;
    if (g_snprintf(address.sun_path, room, "%s/" STATE_SOCKET, state_dir) >= room)
        g_snprintf(address.sun_path, room, "/proc/self/fd/%d/" STATE_SOCKET, directory);
    return address;
}

static bool attach(int descriptor, const char *state_dir, int directory, bool as_server)
{
    struct sockaddr_un address = socket_address(state_dir, directory);
    if (!as_server)
        return connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0;
    unlinkat(directory, STATE_SOCKET, 0);
    return bind(descriptor, (struct sockaddr *)&address, sizeof address) == 0 &&
           listen(descriptor, SOMAXCONN) == 0;
}

static int open_socket(const char *state_dir, bool as_server)
{
    int directory = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -1;
    int descriptor =
        socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (as_server ? SOCK_NONBLOCK : 0), 0);
    if (descriptor >= 0 && !attach(descriptor, state_dir, directory, as_server)) {
        close_keeping_errno(descriptor);
        descriptor = -1;
    }
    close_keeping_errno(directory);
    return descriptor;
}

int protocol_connect(const char *state_dir)
{
    return open_socket(state_dir, false);
}

int protocol_listen(const char *state_dir)
{
    return open_socket(state_dir, true);
}
