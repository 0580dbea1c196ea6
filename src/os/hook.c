#include "os/hook.h"

#include "os/spawn.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_RUNNING 4
#define MAX_WAITING 10000
#define TIME_LIMIT_S 60

struct call {
    char *command;
    GStrv environment;
    char *input;
    pid_t pid;
    struct event *deadline;
};

struct hook {
    struct event_base *loop;
    struct event *child_ended;
    GQueue waiting;
    GPtrArray *running;
    void (*complain)(void *context, const char *message);
    void *context;
};

static void call_free(void *data)
{
    struct call *call = data;
    if (call->deadline)
        event_free(call->deadline);
    g_free(call->command);
    g_strfreev(call->environment);
    g_free(call->input);
    g_free(call);
}

static void report(const struct hook *hook, const char *cause)
{
    g_autofree char *message = g_strconcat("the notification command failed: ", cause, NULL);
    hook->complain(hook->context, message);
}

static void on_deadline(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short what, void *data)
{
    const struct call *call = data;
    kill(-call->pid, SIGKILL);
}

static void start_next(struct hook *hook)
{
    struct call *call = g_queue_pop_head(&hook->waiting);
    g_autoptr(GError) error = NULL;
    g_auto(Descriptor) input = memory_file_new(call->input, &error);
    if (input >= 0)
        call->pid = spawn_helper("/bin/sh", (const char *[]){"sh", "-c", call->command, NULL},
                                 (const char *const *)call->environment,
                                 (int[]){input, STDERR_FILENO, STDERR_FILENO}, 3, &error);
    if (error) {
        report(hook, error->message);
        call_free(call);
        return;
    }
    call->deadline = evtimer_new(hook->loop, on_deadline, call);
    evtimer_add(call->deadline, &(struct timeval){.tv_sec = TIME_LIMIT_S});
    g_ptr_array_add(hook->running, call);
}

static void start_waiting(struct hook *hook)
{
    while (hook->waiting.length > 0 && hook->running->len < MAX_RUNNING)
        start_next(hook);
}

static void on_child(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short what, void *data)
{
    struct hook *hook = data;
    for (guint i = hook->running->len; i-- > 0;) {
        const struct call *call = hook->running->pdata[i];
        int status = 0;
        if (waitpid(call->pid, &status, WNOHANG) == 0)
            continue;
        if (status != 0) {
            g_autofree char *cause = WIFEXITED(status)
                                         ? g_strdup_printf("exit status %d", WEXITSTATUS(status))
                                         : g_strdup_printf("ended by signal %d", WTERMSIG(status));
            report(hook, cause);
        }
        g_ptr_array_remove_index(hook->running, i);
    }
    start_waiting(hook);
}

struct hook *hook_new(struct event_base *loop, void (*complain)(void *context, const char *message),
                      void *context)
{
    struct hook *hook = g_new(struct hook, 1);
    *hook = (struct hook){
        .loop = loop,
        .child_ended = evsignal_new(loop, SIGCHLD, on_child, hook),
        .running = g_ptr_array_new_with_free_func(call_free),
        .complain = complain,
        .context = context,
    };
    evsignal_add(hook->child_ended, NULL);
    return hook;
}

void hook_free(struct hook *hook)
{
    if (!hook)
        return;
    while (hook->waiting.length > 0)
        start_next(hook);
    g_ptr_array_unref(hook->running);
    event_free(hook->child_ended);
    g_free(hook);
}

void hook_run(struct hook *hook, const char *command, const char *const *variables,
              const char *input)
{
    if (hook->waiting.length >= MAX_WAITING) {
        report(hook, "it is too slow, and a call was dropped");
        return;
    }
    g_autoptr(GStrvBuilder) environment = g_strv_builder_new();
    g_strv_builder_add(environment, SPAWN_PATH);
    for (; *variables; variables++)
        g_strv_builder_add(environment, *variables);

    struct call *call = g_new0(struct call, 1);
    call->command = g_strdup(command);
    call->environment = g_strv_builder_end(environment);
    call->input = g_strdup(input ? input : "");
    g_queue_push_tail(&hook->waiting, call);
    start_waiting(hook);
}
