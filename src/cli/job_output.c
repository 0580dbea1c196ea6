#include "cli/job_output.h"

#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The job's user chose the path. It may be a pipe, whose writer would die once we had opened and
 * closed it, a device that never ends, or a secret for an operator to print unawares. */
static bool check_file(const char *path, const struct stat *status, uid_t job_uid, GError **error)
{
    if (!S_ISREG(status->st_mode))
        return failure(error, "the job's output goes to %s, which is not a file", path);
    return job_uid == geteuid() || job_uid == status->st_uid ||
           failure(error, "%s is not shown, as it does not belong to the job's user", path);
}

int job_output_open(const char *path, uid_t job_uid, struct stat *status, GError **error)
{
    int cause = EPERM;
    if (stat(path, status) != 0 || check_file(path, status, job_uid, error)) {
        int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (file < 0 || fstat(file, status) != 0) {
            cause = errno;
            (void)failure(error, "cannot read %s: %s", path, g_strerror(cause));
        } else if (check_file(path, status, job_uid, error)) {
            /* Checked again, as the path may have been pointed elsewhere meanwhile. */
            return file;
        }
        descriptor_close(file);
    }
    errno = cause;
    return -1;
}
