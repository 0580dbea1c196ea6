#include "daemon/drivers/direct/local/step_locks.h"

#include "os/spawn.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

char *step_locks_path(const char *state_directory, uid_t uid)
{
    return g_strdup_printf("%s/steps/%u", state_directory ? state_directory : "", uid);
}

void step_locks_provide(const char *state_directory, uid_t uid)
{
    g_autofree char *path = step_locks_path(state_directory, uid);
    if (access(path, F_OK) == 0)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    if (mkdir(folder, 0711) == 0)
        chmod(folder, 0711);
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (file >= 0 && fchown(file, uid, (gid_t)-1) != 0)
        unlink(path);
}
