/* `login` and `whoami`. */
#include "daemon/api/handlers.h"
#include "daemon/api/portal/logins.h"
#include "protocol/web_address.h"
#include "store/cluster.h"

#include <string.h>

static bool check_has_port(const char *address, GError **error)
{
    if (!address)
        return failure(error, "this scheduler has no portal; an operator turns it on by starting "
                              "it with --http PORT");
    return !web_socket_path(address) ||
           failure(error, "this portal is behind the site's own web server, which knows who you "
                          "are; open it there");
}

/* The token is in the fragment, which a browser sends to no server, log or other site. */
static json_t *login(struct request *request, GError **error)
{
    g_autofree char *address = settings_get(request->store, "http");
    g_autofree char *token = check_has_port(address, error)
                                 ? logins_new_link(request->scheduler, request->caller, error)
                                 : NULL;
    if (!token)
        return NULL;
    g_autofree char *bound = web_host(address);
    const char *host = g_str_equal(bound, "0.0.0.0") ? "127.0.0.1" : bound;
    host = g_str_equal(host, "::") ? "::1" : host;
    g_autofree char *url = g_strdup_printf(strchr(host, ':') ? "http://[%s]:%s/portal#login=%s"
                                                             : "http://%s:%s/portal#login=%s",
                                           host, web_port(address), token);
    return json_pack("{so so sI sI sb}", "url", json_text(url), "user",
                     json_text(request->caller->user), "valid_s", (json_int_t)LINK_LASTS_S, "port",
                     (json_int_t)g_ascii_strtoll(web_port(address), NULL, 10), "loopback",
                     web_host_is_loopback(host));
}

static bool coordinates_any(const struct policy *policy, const char *user)
{
    for (int32_t i = 0; i < policy->account_count; i++)
        if (name_list_has(policy->accounts[i].coordinators, user))
            return true;
    return false;
}

static json_t *whoami(struct request *request, GError **error G_GNUC_UNUSED)
{
    const char *user = request->caller->user;
    return json_pack("{so sb sb sI ss}", "user", json_text(user), "operator", request->by_operator,
                     "coordinator", coordinates_any(request->policy, user), "now",
                     (json_int_t)request->now_s, "timezone",
                     g_time_zone_get_identifier(request->policy->zone));
}

const struct request_type login_requests[] = {
    {"login", login},
    {"whoami", whoami},
    {0},
};
