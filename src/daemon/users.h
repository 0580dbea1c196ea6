/* Names from the system's user database. Free both with g_free. */
#pragma once

#include <sys/types.h>

/* Someone with no entry goes by their number. */
char *user_name(uid_t uid);
/* `a,b,c`, with `gid` among them. */
char *user_group_names(const char *user, gid_t gid);
