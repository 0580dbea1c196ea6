#include "daemon/drivers/direct/local/pool.h"

#include "daemon/drivers/direct/local/shepherd_main.h"
#include "os/spawn.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct pool {
    GQueue idle; /* the last to come back is at the head */
};

struct pool_member {
    pid_t pid;
    int channel;
    struct cgroup used; /* by its last run, in case it is killed before it has removed that */
};

void pool_let_go(struct pool_member *member)
{
    if (!member)
        return;
    close(member->channel);
    cgroup_release(&member->used);
    g_free(member);
}

/* Only one that someone has stopped is continued: SIGCONT would undo a debugger's attaching too. */
static void see_off(struct pool_member *member)
{
    int status = 0;
    while (TEMP_FAILURE_RETRY(waitpid(member->pid, &status, WUNTRACED)) > 0 && WIFSTOPPED(status))
        kill(member->pid, SIGCONT);
    cgroup_remove(&member->used);
    pool_let_go(member);
}

void pool_dismiss(struct pool_member *member)
{
    kill(member->pid, SIGKILL);
    see_off(member);
}

/* An idle shepherd is not killed, as it may have a record to flush and a cgroup to remove. */
static void trim_to(struct pool *pool, guint count)
{
    while (pool->idle.length > count) {
        struct pool_member *member = g_queue_pop_tail(&pool->idle);
        shutdown(member->channel, SHUT_RDWR);
        see_off(member);
    }
}

void pool_trim(struct pool *pool)
{
    trim_to(pool, 1);
}

struct pool *pool_new(void)
{
    return g_new0(struct pool, 1);
}

void pool_free(struct pool *pool)
{
    trim_to(pool, 0);
    g_free(pool);
}

void pool_take_back(struct pool *pool, struct pool_member *member, struct cgroup *used)
{
    cgroup_release(&member->used);
    member->used = *used;
    *used = (struct cgroup){0};
    g_queue_push_head(&pool->idle, member);
}

static struct pool_member *hire(GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        (void)failure(error, "cannot make a socket: %s", g_strerror(errno));
        return NULL;
    }
    /* /proc/self/exe is this very build, even after an upgrade has replaced the file. */
    pid_t pid = spawn_helper(
        "/proc/self/exe", (const char *[]){"mete", "shepherd", SHEPHERD_TITLE_ROOM, NULL},
        (const char *[]){NULL}, (int[]){-1, -1, -1, ends[1]}, SHEPHERD_CHANNEL + 1, error);
    close(ends[1]);
    if (pid > 0)
        return g_memdup2(&(struct pool_member){pid, ends[0]}, sizeof(struct pool_member));
    close(ends[0]);
    return NULL;
}

struct pool_member *pool_assign(struct pool *pool, const struct handover *handover, GError **error)
{
    struct pool_member *member = NULL;
    while ((member = g_queue_pop_head(&pool->idle))) {
        if (handover_send(member->channel, handover))
            return member;
        pool_dismiss(member);
    }
    member = hire(error);
    if (!member || handover_send(member->channel, handover))
        return member;
    (void)failure(error, "cannot reach a new shepherd: %s", g_strerror(errno));
    pool_dismiss(member);
    return NULL;
}
