/* The scheduler's requests over HTTP: `POST /api/NAME`. docs/portal.md describes it. */
#pragma once

#include "daemon/net/calls.h"

#include <event2/http.h>

#define API_PATH "/api/"

/* A request that waits for a round. */
struct api_visit {
    struct evhttp_request *request;
    bool is_on_socket; /* a Unix one */
    uid_t peer_uid;    /* if so */
};

/* Makes calls of a few, oldest first and one for each user, and frees them. */
void json_api_take(GQueue *visits, struct scheduler *scheduler, struct calls *calls);

/* Adds the headers that every answer has, and sends it. */
void http_send(struct evhttp_request *request, int status, const char *type, const char *body);
