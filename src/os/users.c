#include "os/users.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#define USUAL_GROUP_COUNT 64
#define ENTRY_BYTES 16384

char *user_name(uid_t uid)
{
    g_autofree char *room = g_malloc(ENTRY_BYTES);
    struct passwd passwd;
    struct passwd *entry = NULL;
    getpwuid_r(uid, &passwd, room, ENTRY_BYTES, &entry);
    return entry ? g_utf8_make_valid(entry->pw_name, -1) : g_strdup_printf("%u", uid);
}

char *user_group_names(const char *user, gid_t gid)
{
    int count = USUAL_GROUP_COUNT;
    g_autofree gid_t *gids = g_new(gid_t, count);
    while (getgrouplist(user, gid, gids, &count) < 0)
        gids = g_renew(gid_t, gids, count);
    GString *names = g_string_new(NULL);
    size_t size = ENTRY_BYTES;
    g_autofree char *room = g_malloc(size);
    for (int i = 0; i < count; i++) {
        struct group group;
        struct group *entry = NULL;
        while (getgrgid_r(gids[i], &group, room, size, &entry) == ERANGE)
            room = g_realloc(room, size *= 2);
        if (entry)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", entry->gr_name);
    }
    return g_string_free(names, FALSE);
}

bool user_ids(const char *user, uid_t *uid, gid_t *gid)
{
    g_autofree char *room = g_malloc(ENTRY_BYTES);
    struct passwd passwd;
    struct passwd *entry = NULL;
    if (getpwnam_r(user, &passwd, room, ENTRY_BYTES, &entry) != 0 || !entry)
        return false;
    *uid = entry->pw_uid;
    *gid = entry->pw_gid;
    return true;
}

char *user_groups(const char *user)
{
    uid_t uid = 0;
    gid_t gid = 0;
    return user_ids(user, &uid, &gid) ? user_group_names(user, gid) : NULL;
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
