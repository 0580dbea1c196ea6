/* Who has logged in to the portal. A link serves once, and is exchanged for the key of a session.
 * None of it is stored, so a restart logs everybody out. */
#pragma once

#include "daemon/api/api.h"

#define LINK_LASTS_S (10 * MINUTE_S)
#define SESSION_LASTS_S (12 * HOUR_S)

struct login {
    uid_t uid;
    gid_t gid;
    bool is_link;
    int64_t until_us;
};

/* Each gives a secret, to be freed with g_free; or NULL with an error. */
char *logins_new_link(struct scheduler *scheduler, const struct caller *caller, GError **error);
char *logins_use_link(struct scheduler *scheduler, const char *token, GError **error);

/* NULL unless that is the key of a session that still lasts. Both accept NULL. */
const struct login *logins_find(struct scheduler *scheduler, const char *key);
void logins_end(struct scheduler *scheduler, const char *key);
