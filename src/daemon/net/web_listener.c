#include "daemon/net/web_listener.h"

#include "base/text.h"
#include "os/spawn.h"
#include "protocol/web_address.h"

#include <errno.h>
#include <netdb.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static struct evconnlistener *listen_at(struct event_base *base, const struct sockaddr *place,
                                        socklen_t size, const char *address, GError **error)
{
    struct evconnlistener *listener = evconnlistener_new_bind(
        base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        place, (int)size);
    if (!listener)
        (void)failure(error, "--http: cannot listen on %s: %s; choose another address or port",
                      address, g_strerror(errno));
    return listener;
}

static bool is_left_behind(const struct sockaddr_un *place)
{
    struct stat status;
    g_auto(Descriptor) probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return lstat(place->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           connect(probe, (const struct sockaddr *)place, sizeof *place) != 0 &&
           errno == ECONNREFUSED;
}

/* It is open to all, as a port is. Whom to believe is decided for each connection. */
static struct evconnlistener *listen_on_socket(struct event_base *base, const char *path,
                                               GError **error)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    if (g_strlcpy(place.sun_path, path, sizeof place.sun_path) >= sizeof place.sun_path) {
        (void)usage_failure(error, "--http: a socket's path may have %zu bytes",
                            sizeof place.sun_path - 1);
        return NULL;
    }
    if (is_left_behind(&place))
        unlink(path);
    mode_t mask = umask(0111);
    struct evconnlistener *listener =
        listen_at(base, (struct sockaddr *)&place, sizeof place, path, error);
    umask(mask);
    return listener;
}

struct evconnlistener *web_listener_new(struct event_base *base, const char *address,
                                        GError **error)
{
    if (web_socket_path(address))
        return listen_on_socket(base, web_socket_path(address), error);
    g_autofree char *host = web_host(address);
    struct addrinfo *found = NULL;
    if (!text_to_integer(web_port(address), 1, UINT16_MAX, &(int64_t){0}, NULL) ||
        getaddrinfo(host, web_port(address), &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                    &found)) {
        (void)usage_failure(error,
                            "--http: `%s` is not an address and port such as 127.0.0.1:8080, nor "
                            "the whole path of a socket",
                            address);
        return NULL;
    }
    struct evconnlistener *listener =
        listen_at(base, found->ai_addr, found->ai_addrlen, address, error);
    freeaddrinfo(found);
    return listener;
}
