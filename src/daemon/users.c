#include "daemon/users.h"

#include <glib.h>
#include <grp.h>
#include <pwd.h>

#define USUAL_GROUP_COUNT 64

char *user_name(uid_t uid)
{
    const struct passwd *entry = getpwuid(uid);
    return entry ? g_utf8_make_valid(entry->pw_name, -1) : g_strdup_printf("%u", uid);
}

char *user_group_names(const char *user, gid_t gid)
{
    int count = USUAL_GROUP_COUNT;
    g_autofree gid_t *gids = g_new(gid_t, count);
    while (getgrouplist(user, gid, gids, &count) < 0)
        gids = g_renew(gid_t, gids, count);
    GString *names = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        const struct group *entry = getgrgid(gids[i]);
        if (entry)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", entry->gr_name);
    }
    return g_string_free(names, FALSE);
}
