#include "daemon/drivers/direct/local/shepherd_main.h"

#include "base/error.h"
#include "daemon/drivers/direct/local/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT_RUN_PATIENCE_MS 100

bool shepherd_has_channel(void)
{
    int type = 0;
    socklen_t size = sizeof type;
    return getsockopt(SHEPHERD_CHANNEL, SOL_SOCKET, SO_TYPE, &type, &size) == 0 &&
           type == SOCK_SEQPACKET;
}

/* Signals are taken through a descriptor or not at all: `pkill mete` must not orphan a job. */
static int take_charge(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, SHEPHERD_PROCESS_NAME);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    fcntl(SHEPHERD_CHANNEL, F_SETFD, FD_CLOEXEC);
    return chdir("/") == 0 ? signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK) : -1;
}

/* A scheduler sends the next run only once the end of the last is on disk in its database. */
static bool next_run_comes_soon(void)
{
    struct pollfd channel = {SHEPHERD_CHANNEL, POLLIN};
    return poll(&channel, 1, NEXT_RUN_PATIENCE_MS) == 1 && channel.revents == POLLIN;
}

/* Perhaps no scheduler is there to store the end, and then the record has to last. */
static void flush_record(int record)
{
    struct stat status;
    while (fstat(record, &status) == 0 && status.st_nlink > 0 && fdatasync(record) != 0 &&
           (errno == ENOSPC || errno == EDQUOT))
        sleep(1);
}

static void set_title(char *title, size_t room, int64_t job_id)
{
    memset(title, '\0', room);
    if (job_id)
        g_snprintf(title, room, "%" PRId64, job_id);
    else
        g_strlcpy(title, "idle", room);
}

void shepherd_main(char *title)
{
    size_t room = strlen(title) + 1;
    int signals = take_charge();
    struct handover run;
    while (signals >= 0 && handover_receive(SHEPHERD_CHANNEL, &run)) {
        set_title(title, room, run.job_id);
        if (!shepherd_see_through(&run, signals))
            break;
        set_title(title, room, 0);
        if (!next_run_comes_soon())
            flush_record(run.record);
        close(run.record);
    }
}
