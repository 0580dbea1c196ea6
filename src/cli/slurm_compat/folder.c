#include "cli/slurm_compat/folder.h"

#include "cli/slurm_compat/command.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_PROGRAM "/proc/self/exe"

char *own_program(GError **error)
{
    return g_file_read_link(OWN_PROGRAM, error);
}

static bool is_this_program(const char *path)
{
    struct stat own;
    struct stat other;
    return stat(OWN_PROGRAM, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

/* A folder that a stranger made, as anyone can in /tmp, must never get onto PATH. */
static bool has_trusted_owner(const char *folder)
{
    struct stat program;
    struct stat found;
    return stat(OWN_PROGRAM, &program) == 0 && lstat(folder, &found) == 0 &&
           (found.st_uid == 0 || found.st_uid == getuid() || found.st_uid == program.st_uid);
}

/* Whether the folder serves, once any missing links to `target` (if that is given) are made. */
static bool serves(const char *folder, const char *const *names, const char *target)
{
    if (target && g_mkdir_with_parents(folder, 0755) != 0)
        return false;
    if (!has_trusted_owner(folder))
        return false;
    for (; *names; names++) {
        g_autofree char *link = g_build_filename(folder, *names, NULL);
        if ((target && symlink(target, link) != 0 && errno != EEXIST) || !is_this_program(link))
            return false;
    }
    return true;
}

char *links_folder(const char *family, const char *const *names, GError **error)
{
    g_autofree char *program = own_program(error);
    if (!program)
        return NULL;
    g_autofree char *path = g_strconcat("../../libexec/mete/", family, NULL);
    g_autofree char *built = g_canonicalize_filename(path, program);
    if (serves(built, names, NULL))
        return g_steal_pointer(&built);

    g_autofree char *beside = g_strconcat(program, "-", family, NULL);
    if (serves(beside, names, program))
        return g_steal_pointer(&beside);

    g_autofree char *own =
        g_strdup_printf("%s/mete/%s-%08x", g_get_user_data_dir(), family, g_str_hash(program));
    if (serves(own, names, program))
        return g_steal_pointer(&own);
    (void)failure(error,
                  "cannot make the commands' links in %s or %s; set XDG_DATA_HOME to a "
                  "folder that you can write to",
                  beside, own);
    return NULL;
}

char *slurm_folder(GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct slurm_command *const *command = slurm_commands; *command; command++)
        g_ptr_array_add(names, (char *)(*command)->name);
    g_ptr_array_add(names, NULL);
    return links_folder("slurm", (const char *const *)names->pdata, error);
}

void slurm_folder_keep_on_path(struct submission *submission)
{
    g_autofree char *srun = g_find_program_in_path("srun");
    if (!srun || !is_this_program(srun))
        return;
    g_autofree char *folder = g_canonicalize_filename("..", srun);
    g_auto(GStrv) environment = g_strdupv((char **)submission->environment);
    const char *path = g_environ_getenv(environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);
    g_autofree char *longer = g_strjoin(":", folder, path, NULL);
    if (!g_strv_contains((const char *const *)folders, folder))
        environment = g_environ_setenv(environment, "PATH", longer, TRUE);
    if (submission_has_login_shell(submission))
        environment = g_environ_setenv(environment, "METE_SLURM_PATH", folder, TRUE);
    submission->environment = submission_keep_list(submission, (const char *const *)environment);
}
