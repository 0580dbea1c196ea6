#include "protocol/web_address.h"

#include <glib.h>
#include <string.h>

const char *web_socket_path(const char *address)
{
    if (address && g_str_has_prefix(address, "unix:/"))
        return address + strlen("unix:");
    return address && *address == '/' ? address : NULL;
}

char *web_host(const char *address)
{
    const char *colon = strrchr(address, ':');
    g_autofree char *host = g_strndup(address, colon ? colon - address : 0);
    g_strstrip(g_strdelimit(host, "[]", ' '));
    return g_strdup(!*host || g_str_equal(host, "localhost") ? "127.0.0.1" : host);
}

const char *web_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon ? colon + 1 : address;
}

bool web_host_is_loopback(const char *host)
{
    return g_str_has_prefix(host, "127.") || g_str_equal(host, "::1");
}
