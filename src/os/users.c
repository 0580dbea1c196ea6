#include "os/users.h"

#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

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

/* Free with g_free. */
char *user_groups(const char *user)
{
    const struct passwd *entry = getpwnam(user);
    return entry ? user_group_names(user, entry->pw_gid) : NULL;
}

static int64_t changed_ns(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec
                                    : 0;
}

void last_caller_update(struct last_caller *caller, uid_t uid, gid_t gid)
{
    int64_t now_us = g_get_monotonic_time();
    int64_t stamp = changed_ns("/etc/passwd") + changed_ns("/etc/group");
    if (now_us < caller->until_us && caller->uid == uid && caller->gid == gid &&
        caller->stamp == stamp)
        return;
    last_caller_release(caller);
    char *user = user_name(uid);
    *caller = (struct last_caller){
        uid, gid, user, user_group_names(user, gid), stamp, now_us + G_USEC_PER_SEC};
}

void last_caller_release(struct last_caller *caller)
{
    g_free(caller->user);
    g_free(caller->groups);
    *caller = (struct last_caller){0};
}
