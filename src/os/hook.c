#include "os/hook.h"

#include "os/spawn.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_S 60

struct call {
    pid_t pid;
    struct event *deadline;
    void *tag;
};

struct hook {
    struct event_base *loop;
    struct event *child_ended;
    GPtrArray *running;
    hook_ended_fn *on_end;
};

static void call_free(void *data)
{
    struct call *call = data;
    event_free(call->deadline);
    g_free(call);
}

static void on_deadline(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short what, void *data)
{
    const struct call *call = data;
    kill(-call->pid, SIGKILL);
}

static char *describe_failure(int status)
{
    if (status == 0)
        return NULL;
    return WIFEXITED(status) ? g_strdup_printf("exit status %d", WEXITSTATUS(status))
                             : g_strdup_printf("ended by signal %d", WTERMSIG(status));
}

static void on_child(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short what, void *data)
{
    struct hook *hook = data;
    for (guint i = hook->running->len; i-- > 0;) {
        const struct call *call = hook->running->pdata[i];
        void *tag = call->tag;
        int status = 0;
        if (waitpid(call->pid, &status, WNOHANG) == 0)
            continue;
        g_ptr_array_remove_index(hook->running, i);
        g_autofree char *cause = describe_failure(status);
        hook->on_end(tag, cause);
    }
}

struct hook *hook_new(struct event_base *loop, hook_ended_fn *on_end)
{
    struct hook *hook = g_new(struct hook, 1);
    *hook = (struct hook){
        .loop = loop,
        .child_ended = evsignal_new(loop, SIGCHLD, on_child, hook),
        .running = g_ptr_array_new_with_free_func(call_free),
        .on_end = on_end,
    };
    evsignal_add(hook->child_ended, NULL);
    return hook;
}

void hook_free(struct hook *hook)
{
    g_ptr_array_unref(hook->running);
    event_free(hook->child_ended);
    g_free(hook);
}

bool hook_run(struct hook *hook, const char *command, const char *const *variables,
              const char *input, void *tag, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, SPAWN_PATH);
    for (; *variables; variables++)
        g_strv_builder_add(builder, *variables);
    g_auto(GStrv) environment = g_strv_builder_end(builder);
    g_auto(Descriptor) file = memory_file_new(input, error);
    pid_t pid = file < 0 ? -1
                         : spawn_helper("/bin/sh", (const char *[]){"sh", "-c", command, NULL},
                                        (const char *const *)environment,
                                        (int[]){file, STDERR_FILENO, STDERR_FILENO}, 3, error);
    if (pid < 0)
        return false;
    struct call *call = g_new(struct call, 1);
    *call = (struct call){pid, evtimer_new(hook->loop, on_deadline, call), tag};
    evtimer_add(call->deadline, &(struct timeval){.tv_sec = TIME_LIMIT_S});
    g_ptr_array_add(hook->running, call);
    return true;
}
