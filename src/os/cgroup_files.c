#include "os/cgroup_files.h"

#include "base/text.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

char *cgroup_read(const char *directory, const char *file)
{
    g_autofree char *path = g_build_filename(directory, file, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

static GStrv read_lines(const char *directory, const char *file)
{
    g_autofree char *text = cgroup_read(directory, file);
    return g_strsplit(text ? text : "", "\n", -1);
}

int64_t cgroup_read_number(const char *directory, const char *file, const char *key)
{
    g_auto(GStrv) lines = read_lines(directory, file);
    g_autofree char *prefix = key ? g_strconcat(key, " ", NULL) : g_strdup("");
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, prefix) && g_ascii_isdigit((*line)[strlen(prefix)]))
            return g_ascii_strtoll(*line + strlen(prefix), NULL, 10);
    return -1;
}

bool cgroup_is_shared(const char *directory)
{
    g_autofree char *members = cgroup_read(directory, "cgroup.procs");
    return members && strchr(members, '\n');
}

bool cgroup_write(const char *directory, const char *file, const char *value, GError **error)
{
    char path[PATH_MAX];
    g_snprintf(path, sizeof path, "%s/%s", directory, file);
    g_auto(Descriptor) descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return (descriptor >= 0 && write_all(descriptor, value, strlen(value))) ||
           (error && failure(error, "cannot write %s: %s", path, g_strerror(errno)));
}

/* Lines read `4:cpu,memory:/path`, and the unified hierarchy's `0::/path`. */
static char *path_in_hierarchy(const char *proc_directory, const char *controller)
{
    g_auto(GStrv) lines = read_lines(proc_directory, "cgroup");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 &&
            (controller ? text_list_has(fields[1], controller) : *fields[1] == '\0'))
            return g_strdup(fields[2]);
    }
    return NULL;
}

/* A line of mountinfo reads `ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS`. In a container
 * ROOT is the part of the hierarchy that is to be seen. */
static char *path_under_mount(const char *line, const char *controller, const char *path)
{
    const char *separator = strstr(line, " - ");
    g_auto(GStrv) place = g_strsplit(line, " ", 6);
    g_auto(GStrv) kind = g_strsplit(separator ? separator + 3 : "", " ", 3);
    if (g_strv_length(place) < 6 || g_strv_length(kind) < 3 ||
        strcmp(kind[0], controller ? "cgroup" : "cgroup2") != 0 ||
        (controller && !text_list_has(kind[2], controller)))
        return NULL;
    g_autofree char *root = g_strcompress(strcmp(place[3], "/") == 0 ? "" : place[3]);
    g_autofree char *point = g_strcompress(place[4]);
    if (!g_str_has_prefix(path, root) || !strchr("/", path[strlen(root)]))
        return NULL;
    return g_strconcat(point, strcmp(path, "/") == 0 ? "" : path + strlen(root), NULL);
}

static char *directory_in_hierarchy(const char *proc_directory, const char *controller)
{
    g_autofree char *path = path_in_hierarchy(proc_directory, controller);
    g_auto(GStrv) mounts = read_lines(proc_directory, "mountinfo");
    char *directory = NULL;
    for (char **mount = mounts; path && *mount && !directory; mount++)
        directory = path_under_mount(*mount, controller, path);
    return directory;
}

char *cgroup_directory(const char *proc_directory, const char *controller, bool *unified)
{
    char *directory = directory_in_hierarchy(proc_directory, controller);
    *unified = !directory;
    return directory ? directory : directory_in_hierarchy(proc_directory, NULL);
}
