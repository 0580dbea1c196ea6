/* What --http takes: `PORT`, `ADDR:PORT`, `[ADDR]:PORT`, `/SOCKET` or `unix:/SOCKET`. */
#pragma once

#include <stdbool.h>

/* Borrowed; NULL for NULL, and for a port. */
const char *web_socket_path(const char *address);

/* For the other forms. With no ADDR it is loopback. Free with g_free. */
char *web_host(const char *address);
/* Borrowed. */
const char *web_port(const char *address);
bool web_host_is_loopback(const char *host);
