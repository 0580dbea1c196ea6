#include "daemon/net/json_api.h"

#include "base/text.h"
#include "daemon/api/portal/logins.h"
#include "daemon/core/scheduler.h"
#include "formats/json_wire.h"
#include "protocol/protocol.h"
#include "store/cluster.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <string.h>
#include <unistd.h>

#define JSON_TYPE "application/json"
#define USER_HEADER "X-Forwarded-User"
#define BEARER "Bearer "
#define CALLS_IN_A_ROUND 3

enum {
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_CONFLICT = 409
};

/* Nothing here runs a program, moves units or changes the site, so a stolen session cannot. */
static const char offered[] = "whoami,jobs,show,why,efficiency,output,cancel,hold,release,"
                              "bank-balance,bank-spending,bank-statement,"
                              "nodes,reservations,shares,limits";

void http_send(struct evhttp_request *request, int status, const char *type, const char *body)
{
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "frame-ancestors 'self'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"Connection", "close"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        evhttp_add_header(evhttp_request_get_output_headers(request), headers[i][0], headers[i][1]);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    evhttp_send_reply(request, status, NULL, NULL);
}

static void send_error(struct evhttp_request *request, int status, const GError *error)
{
    g_autoptr(Json) json = protocol_error_reply(error);
    g_autofree char *text = json_to_text(json);
    if (status == STATUS_UNAUTHORIZED)
        evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate", "Bearer");
    http_send(request, status, JSON_TYPE, text);
}

static int status_of(const GError *error)
{
    switch (error_facts(error).code) {
    case CODE_DENIED:
        return STATUS_FORBIDDEN;
    case CODE_NO_SUCH_JOB:
    case CODE_UNKNOWN_REQUEST:
        return HTTP_NOTFOUND;
    case CODE_USAGE:
    case CODE_BAD_REQUEST:
        return HTTP_BADREQUEST;
    case CODE_NOT_STORED:
    case CODE_SCHEDULER_GONE:
        return HTTP_SERVUNAVAIL;
    default:
        return STATUS_CONFLICT;
    }
}

static void send_reply(void *request, const struct reply *reply)
{
    if (reply->error) {
        send_error(request, status_of(reply->error), reply->error);
        return;
    }
    g_autofree char *made = reply->result ? json_to_text(reply->result) : NULL;
    g_autofree char *body = g_strconcat("{\"result\":", made ? made : reply->text, "}", NULL);
    http_send(request, HTTP_OK, JSON_TYPE, body);
}

/* NULL unless it is there exactly once: a proxy may add its own to one that the visitor sent. */
static const char *header_of(struct evhttp_request *request, const char *name)
{
    const char *value = NULL;
    int count = 0;
    for (const struct evkeyval *header = evhttp_request_get_input_headers(request)->tqh_first;
         header; header = header->next.tqe_next) {
        if (g_ascii_strcasecmp(header->key, name) == 0 && count++ == 0)
            value = header->value;
    }
    return count == 1 ? value : NULL;
}

static bool comes_from_our_page(struct evhttp_request *request)
{
    const char *site = header_of(request, "Sec-Fetch-Site");
    const char *origin = header_of(request, "Origin");
    if (site || !origin)
        return !site || g_str_equal(site, "same-origin");
    const char *host = strstr(origin, "://");
    host = host ? host + strlen("://") : origin;
    return g_strcmp0(host, header_of(request, "Host")) == 0 ||
           g_strcmp0(host, header_of(request, "X-Forwarded-Host")) == 0;
}

/* A proxy vouches for whatever its visitor's browser sends, also on another site's behalf. But no
 * other site can make a browser send JSON without asking first, and that is never granted. */
static bool check_not_forged(struct evhttp_request *request, GError **error)
{
    const char *type = header_of(request, "Content-Type");
    size_t length = strlen(JSON_TYPE);
    if (!type || g_ascii_strncasecmp(type, JSON_TYPE, length) != 0 || !strchr("; ", type[length]))
        return failure_as(error, CODE_BAD_REQUEST, NULL, "send `Content-Type: " JSON_TYPE "`");
    return comes_from_our_page(request) ||
           failure_as(error, CODE_DENIED, NULL, "another site's page may not make requests here");
}

static json_t *arguments_of(struct evhttp_request *request, GError **error)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    size_t size = evbuffer_get_length(body);
    g_autoptr(Json) json =
        size ? json_parse((const char *)evbuffer_pullup(body, -1), size) : json_object();
    if (json_is_object(json))
        return g_steal_pointer(&json);
    (void)failure_as(error, CODE_BAD_REQUEST, NULL, "the body must be a JSON object");
    return NULL;
}

static const char *key_of(struct evhttp_request *request)
{
    const char *credentials = header_of(request, "Authorization");
    return credentials && g_str_has_prefix(credentials, BEARER) ? credentials + strlen(BEARER)
                                                                : NULL;
}

static bool is_from_proxy(const struct api_visit *visit, struct scheduler *scheduler)
{
    g_autofree char *proxy = settings_get(scheduler->store, "proxy_user");
    uid_t uid = 0;
    return visit->peer_uid == 0 || visit->peer_uid == geteuid() ||
           (proxy && user_ids(proxy, &uid, &(gid_t){0}) && visit->peer_uid == uid);
}

static bool identify(const struct api_visit *visit, struct scheduler *scheduler, struct login *who,
                     GError **error)
{
    const struct login *session = logins_find(scheduler, key_of(visit->request));
    const char *user = header_of(visit->request, USER_HEADER);
    if (session) {
        *who = *session;
        return true;
    }
    if (!visit->is_on_socket)
        return failure_as(
            error, CODE_DENIED, NULL,
            "you are not logged in; run `mete login`, and open the link that it prints");
    if (!is_from_proxy(visit, scheduler))
        return failure_as(error, CODE_DENIED, NULL,
                          "you are not logged in, as the web server is not the --proxy-user");
    if (!user)
        return failure_as(error, CODE_DENIED, NULL,
                          "you are not logged in, as the web server must send one " USER_HEADER);
    return user_ids(user, &who->uid, &who->gid) ||
           failure_as(error, CODE_DENIED, NULL, "this machine has no user `%.100s`", user);
}

/* `session` and `logout`, which need nobody's rights. False for any other name. */
static bool serve_own_request(struct evhttp_request *request, struct scheduler *scheduler,
                              const char *name, const json_t *arguments)
{
    struct reply reply = {0};
    if (g_str_equal(name, "session")) {
        g_autofree char *key =
            logins_use_link(scheduler, json_text_at(arguments, "token"), &reply.error);
        reply.result = key ? json_pack("{ss}", "key", key) : NULL;
    } else if (g_str_equal(name, "logout")) {
        logins_end(scheduler, key_of(request));
        reply.result = json_object();
    } else if (!text_list_has(offered, name)) {
        (void)failure_as(&reply.error, CODE_UNKNOWN_REQUEST, NULL,
                         "there is no such request; there are session,logout,%s", offered);
    } else {
        return false;
    }
    send_reply(request, &reply);
    reply_release(&reply);
    return true;
}

/* False if it must wait, as its user is among those `served` in this round. */
static bool take(const struct api_visit *visit, struct scheduler *scheduler, struct calls *calls,
                 GHashTable *served)
{
    struct evhttp_request *request = visit->request;
    const char *name =
        evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) + strlen(API_PATH);
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) arguments =
        check_not_forged(request, &error) ? arguments_of(request, &error) : NULL;
    struct login who = {0};
    if (!arguments) {
        send_error(request, status_of(error), error);
    } else if (serve_own_request(request, scheduler, name, arguments)) {
        return true;
    } else if (!identify(visit, scheduler, &who, &error)) {
        send_error(request, STATUS_UNAUTHORIZED, error);
    } else if (g_hash_table_add(served, GUINT_TO_POINTER(who.uid))) {
        struct caller caller = api_caller(scheduler, who.uid, who.gid);
        calls_add(calls, &caller, name, arguments, (struct replier){send_reply, request});
    } else {
        return false;
    }
    return true;
}

void json_api_take(GQueue *visits, struct scheduler *scheduler, struct calls *calls)
{
    g_autoptr(GHashTable) served = g_hash_table_new(NULL, NULL);
    int64_t deadline_us = g_get_monotonic_time() + USER_ALLOWANCE_US;
    for (guint left = visits->length; left > 0 && g_hash_table_size(served) < CALLS_IN_A_ROUND &&
                                      g_get_monotonic_time() < deadline_us;
         left--) {
        struct api_visit *visit = g_queue_pop_head(visits);
        if (take(visit, scheduler, calls, served))
            g_free(visit);
        else
            g_queue_push_tail(visits, visit);
    }
}
