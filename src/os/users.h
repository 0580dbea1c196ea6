/* Names from the system's user database. Free each with g_free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Someone with no entry goes by their number. */
char *user_name(uid_t uid);
/* `a,b,c`, with `gid` among them. */
char *user_group_names(const char *user, gid_t gid);
/* The same with the group of their entry; NULL if they have none. */
char *user_groups(const char *user);
/* False if the system does not know the name. */
bool user_ids(const char *user, uid_t *uid, gid_t *gid);

/* The last caller's names, as one caller often sends many requests, and looking them up can be a
 * trip to a server. They serve for a second, unless the machine's own files change. Zeroed, it
 * holds nobody. */
struct last_caller {
    uid_t uid;
    gid_t gid;
    char *user;
    char *groups;
    int64_t stamp; /* of those files */
    int64_t until_us;
};

void last_caller_update(struct last_caller *caller, uid_t uid, gid_t gid);
void last_caller_release(struct last_caller *caller);
