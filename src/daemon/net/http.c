#include "daemon/net/http.h"

#include "daemon/net/json_api.h"
#include "daemon/net/web_listener.h"
#include "protocol/web_address.h"
#include "report/live.h"

#include <event2/bufferevent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define HTML_TYPE "text/html; charset=utf-8"
#define BODY_BYTES_MAX 65536
/* A proxy may pass on the site's cookies and tokens. */
#define HEADER_BYTES_MAX 32768
#define TIMEOUT_S 10
/* A page is served again for so many times as long as it took to make, which bounds the share of
 * the scheduler's time that visitors can take. */
#define REUSE_FACTOR 10
#define REUSE_US (INT64_C(15) * G_USEC_PER_SEC) /* at most */

struct resource {
    const char *path;
    const char *type;
    char *(*render)(const json_t *status);
    char *body;
    int64_t asked_us; /* 0 unless a call for it is under way */
    int64_t fresh_until_us;
    GQueue requests;
};

struct web {
    struct evhttp *http;
    struct evconnlistener *listener; /* `http` owns it */
    struct event *resume;
    bool is_loopback;
    bool is_on_socket;
    char *portal;
    GQueue visits; /* struct api_visit */
    struct resource resources[2];
};

/* A page from elsewhere could reach a loopback server under a name that it points here. */
static bool names_this_machine(struct evhttp_request *request)
{
    const char *host = evhttp_request_get_host(request);
    return !host || *host == '[' || g_hostname_is_ip_address(host) ||
           g_ascii_strcasecmp(host, "localhost") == 0;
}

static void queue_visit(struct web *web, struct evhttp_request *request)
{
    struct ucred peer = {.uid = (uid_t)-1};
    struct bufferevent *stream =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    if (web->is_on_socket)
        getsockopt(bufferevent_getfd(stream), SOL_SOCKET, SO_PEERCRED, &peer,
                   &(socklen_t){sizeof peer});
    struct api_visit visit = {request, web->is_on_socket, peer.uid};
    g_queue_push_tail(&web->visits, g_memdup2(&visit, sizeof visit));
}

static void on_request(struct evhttp_request *request, void *data)
{
    struct web *web = data;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    bool is_for_api = path && g_str_has_prefix(path, API_PATH);
    int methods = is_for_api ? EVHTTP_REQ_POST : EVHTTP_REQ_GET | EVHTTP_REQ_HEAD;
    if (!(evhttp_request_get_command(request) & methods)) {
        evhttp_send_error(request, HTTP_BADMETHOD, NULL);
        return;
    }
    if (web->is_loopback && !names_this_machine(request)) {
        evhttp_send_error(request, 403, "Ask for localhost or 127.0.0.1");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(web->resources); i++) {
        if (g_strcmp0(path, web->resources[i].path) == 0) {
            g_queue_push_tail(&web->resources[i].requests, request);
            return;
        }
    }
    if (is_for_api)
        queue_visit(web, request);
    else if (g_strcmp0(path, "/portal") == 0)
        http_send(request, HTTP_OK, HTML_TYPE, web->portal);
    else
        evhttp_send_error(request, HTTP_NOTFOUND, NULL);
}

static void on_resume(int unused G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    const struct web *web = data;
    evconnlistener_enable(web->listener);
}

/* Visitors must leave descriptors for jobs and clients. NULL asks for the usual buffer. */
static struct bufferevent *on_connection(struct event_base *base G_GNUC_UNUSED, void *data)
{
    const struct web *web = data;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    int lowest_free = fcntl(evconnlistener_get_fd(web->listener), F_DUPFD_CLOEXEC, 0);
    if (lowest_free < 0 || (rlim_t)lowest_free > files.rlim_cur / 4) {
        evconnlistener_disable(web->listener);
        event_add(web->resume, &(struct timeval){.tv_sec = 1});
    }
    if (lowest_free >= 0)
        close(lowest_free);
    return NULL;
}

struct web *web_new(struct event_base *base, const char *address, GError **error)
{
    struct evconnlistener *listener = web_listener_new(base, address, error);
    if (!listener)
        return NULL;
    g_autofree char *host = web_host(address);
    struct web *web = g_new0(struct web, 1);
    web->listener = listener;
    web->is_on_socket = web_socket_path(address) != NULL;
    web->is_loopback = !web->is_on_socket && web_host_is_loopback(host);
    web->portal = portal_html();
    web->resources[0] = (struct resource){"/", HTML_TYPE, dashboard_html};
    web->resources[1] =
        (struct resource){"/metrics", "text/plain; version=0.0.4; charset=utf-8", metrics_text};
    web->resume = evtimer_new(base, on_resume, web);
    web->http = evhttp_new(base);
    evhttp_set_max_headers_size(web->http, HEADER_BYTES_MAX);
    evhttp_set_max_body_size(web->http, BODY_BYTES_MAX);
    evhttp_set_timeout(web->http, TIMEOUT_S);
    evhttp_set_gencb(web->http, on_request, web);
    evhttp_set_bevcb(web->http, on_connection, web);
    evhttp_bind_listener(web->http, web->listener);
    return web;
}

void web_free(struct web *web)
{
    if (!web)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(web->resources); i++) {
        g_queue_clear(&web->resources[i].requests);
        g_free(web->resources[i].body);
    }
    g_queue_clear_full(&web->visits, g_free);
    g_free(web->portal);
    event_free(web->resume);
    evhttp_free(web->http);
    g_free(web);
}

static bool needs_call(const struct resource *resource)
{
    return resource->requests.length && !resource->asked_us;
}

bool web_has_requests(const struct web *web)
{
    return web &&
           (web->visits.length || needs_call(&web->resources[0]) || needs_call(&web->resources[1]));
}

static void send_resource(struct evhttp_request *request, const struct resource *resource)
{
    if (resource->body)
        http_send(request, HTTP_OK, resource->type, resource->body);
    else
        evhttp_send_error(request, HTTP_SERVUNAVAIL, "The scheduler cannot read its database");
}

static void send_to_all(struct resource *resource)
{
    while (resource->requests.length)
        send_resource(g_queue_pop_head(&resource->requests), resource);
}

static void on_status(void *client, const struct reply *status)
{
    struct resource *resource = client;
    g_free(resource->body);
    resource->body = status->result ? resource->render(status->result) : NULL;
    int64_t now_us = g_get_monotonic_time();
    resource->fresh_until_us = now_us + MIN(REUSE_FACTOR * (now_us - resource->asked_us), REUSE_US);
    resource->asked_us = 0;
    send_to_all(resource);
}

void web_take_calls(struct web *web, struct scheduler *scheduler, struct calls *calls)
{
    if (!web)
        return;
    json_api_take(&web->visits, scheduler, calls);
    for (size_t i = 0; i < G_N_ELEMENTS(web->resources); i++) {
        struct resource *resource = &web->resources[i];
        if (!needs_call(resource))
            continue;
        if (g_get_monotonic_time() < resource->fresh_until_us) {
            send_to_all(resource);
            continue;
        }
        resource->asked_us = g_get_monotonic_time();
        struct caller owner = api_caller(scheduler, geteuid(), getegid());
        calls_add(calls, &owner, "status", NULL, (struct replier){on_status, resource});
    }
}
