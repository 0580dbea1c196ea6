#include "daemon/serve.h"

#include "daemon/api/crontab_requests.h"
#include "daemon/core/settings.h"
#include "daemon/core/start_watch.h"
#include "daemon/net/calls.h"
#include "daemon/net/http.h"
#include "daemon/net/socket.h"
#include "daemon/pacing.h"
#include "daemon/standby.h"
#include "daemon/state_watch.h"
#include "os/allocator.h"
#include "os/log.h"
#include "os/systemd.h"
#include "protocol/protocol.h"
#include "protocol/state_dir.h"
#include "store/cluster.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINGER_US 3000
/* A request may come as two, its connection and its text, and after another end. */
#define LINGER_EVENTS 3

/* Each is a folder under drivers/, which defines NAME_driver_ops. */
#define DRIVERS(X) X(direct) X(slurm) X(pbs)

#define DECLARE(name) extern const struct driver_ops name##_driver_ops;
#define LIST(name) &name##_driver_ops,
DRIVERS(DECLARE)
const struct driver_ops *const serve_drivers[] = {DRIVERS(LIST) NULL};

static const int stop_signals[] = {SIGTERM, SIGINT, SCOPE_STOP_SIGNAL};

struct loop {
    struct event_base *base;
    struct event *timer;
    struct event *stops[G_N_ELEMENTS(stop_signals)];
    struct scheduler *scheduler;
    struct calls *calls;
    struct server *server;
    struct web *web; /* NULL without --http */
    struct state_watch *watch;
    struct pacing pacing;
};

static void reply_on_socket(void *connection, const struct reply *reply)
{
    if (reply->awaited_job)
        connection_park(connection, reply->awaited_job);
    else if (reply->text)
        connection_answer_with_text(connection, reply->text);
    else
        connection_answer(connection, reply->result, reply->error);
}

static void reply_to_stop(void *connection, const struct reply *reply)
{
    if (reply->result)
        connection_hold_until_exit(connection);
    reply_on_socket(connection, reply);
}

/* One that reads ends its user's turn, as its cost comes later. */
static void take_call(struct loop *loop, struct connection *connection)
{
    int64_t began_us = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    const char *name = protocol_request_name(connection_message(connection), &error);
    if (!name) {
        connection_spend(connection, USER_ALLOWANCE_US);
        connection_answer(connection, NULL, error);
        return;
    }
    struct ucred peer = connection_peer(connection);
    struct caller caller = api_caller(loop->scheduler, peer.uid, peer.gid);
    struct replier replier = {g_str_equal(name, "stop") ? reply_to_stop : reply_on_socket,
                              connection};
    bool writes = calls_add(loop->calls, &caller, name,
                            json_object_get(connection_message(connection), "arguments"), replier);
    connection_spend(connection, writes ? g_get_monotonic_time() - began_us : USER_ALLOWANCE_US);
}

static void wake_waiters(void *server, int64_t job_id)
{
    server_wake(server, job_id);
}

static void wait_at_most(struct loop *loop, int64_t time_us)
{
    event_add(loop->timer, &(struct timeval){time_us / G_USEC_PER_SEC, time_us % G_USEC_PER_SEC});
    event_base_loop(loop->base, EVLOOP_ONCE);
}

static bool can_linger(const struct loop *loop)
{
    const struct scheduler *scheduler = loop->scheduler;
    return !server_has_requests(loop->server) && !web_has_requests(loop->web) &&
           !server_has_parked(loop->server) && !calls_go_on(loop->calls) &&
           !scheduler->is_stopping && !engine_has_waiting_jobs(scheduler->engine);
}

/* News that no job and no client waits for shares the commit of the next request, which then finds
 * it applied. A round has one time, so it does not linger into the next second. */
static void linger(struct loop *loop)
{
    struct scheduler *scheduler = loop->scheduler;
    int64_t left_us = (scheduler->now_s + 1) * G_USEC_PER_SEC - scheduler->clock.now_us;
    if (scheduler->store_error || scheduler->driver->ops->is_external ||
        driver_next_due_s(scheduler->driver) > scheduler->now_s ||
        left_us <= (int64_t)LINGER_EVENTS * LINGER_US || !can_linger(loop))
        return;
    for (int i = 0; i < LINGER_EVENTS && can_linger(loop); i++)
        wait_at_most(loop, LINGER_US);
    driver_poll(scheduler->driver); /* a commit takes all the news so far as applied */
}

static bool run_round(struct loop *loop, GError **error)
{
    struct scheduler *scheduler = loop->scheduler;
    struct pacing *pacing = &loop->pacing;
    pacing_begin_round(pacing, g_get_monotonic_time(), clock_cpu_us());
    if (!scheduler_begin(scheduler, error))
        return false;
    linger(loop);
    calls_resume_writers(loop->calls);
    server_begin_round(loop->server);
    for (struct connection *connection; (connection = server_next_request(loop->server));)
        take_call(loop, connection);
    web_take_calls(loop->web, loop->scheduler, loop->calls);
    crontabs_submit_due(scheduler);
    bool had_writers = calls_had_writers(loop->calls);
    scheduler->puts_off_pass =
        !pacing_allows_pass(pacing, g_get_monotonic_time(), clock_cpu_us(), had_writers);
    bool can_go_on = scheduler_commit(scheduler, error);
    calls_answer_writers(loop->calls);
    if (!can_go_on)
        return false;
    scheduler_act(scheduler, wake_waiters, loop->server);
    if (pacing_allows_readers(pacing, clock_cpu_us(), calls_are_due(loop->calls, false))) {
        estimate_runner_go_on(&scheduler->estimate_runner, scheduler->engine);
        calls_serve_readers(loop->calls);
        start_watch_sample(scheduler->start_watch, scheduler);
    }
    pacing_end_round(pacing, g_get_monotonic_time(), clock_cpu_us(), had_writers);
    return true;
}

/* How long until a round is due. */
static int64_t idle_us_of(const struct loop *loop)
{
    if (server_has_requests(loop->server) || web_has_requests(loop->web) ||
        calls_are_due(loop->calls, true))
        return 0;
    int64_t idle_us = calls_are_due(loop->calls, false) ? 0 : scheduler_idle_us(loop->scheduler);
    return MAX(idle_us, pacing_rest_us(&loop->pacing, g_get_monotonic_time()));
}

static void wait_for_events(struct loop *loop)
{
    int64_t idle_us = idle_us_of(loop);
    bool polls = calls_go_on(loop->calls) || loop->scheduler->estimate_runner.estimation;
    wait_at_most(loop, polls ? MIN(idle_us, CALL_POLL_US) : idle_us);
}

/* Without its socket, the scheduler could not even be stopped. */
static bool keep_listening(struct loop *loop, GError **error)
{
    /* Calls that go on need their connections. */
    if (state_watch_has_socket(loop->watch) || calls_go_on(loop->calls))
        return true;
    log_line("the socket was removed, and is made again");
    server_free(loop->server);
    loop->server = server_new(loop->base, loop->scheduler->state_dir, error);
    return loop->server != NULL;
}

static bool run(struct loop *loop, GError **error)
{
    scheduler_act(loop->scheduler, wake_waiters, loop->server);
    while (!loop->scheduler->is_stopping) {
        wait_for_events(loop);
        if (!state_watch_check_database(loop->watch, loop->scheduler->store, error) ||
            !keep_listening(loop, error))
            return false;
        state_watch_turn_log(loop->watch);
        bool is_due =
            estimate_runner_collect(&loop->scheduler->estimate_runner, loop->scheduler->engine) ||
            idle_us_of(loop) == 0;
        if (is_due && !run_round(loop, error))
            return false;
    }
    if (!scheduler_finish(loop->scheduler, wake_waiters, loop->server, error))
        return false;
    log_line("stopped; running jobs go on");
    return true;
}

/* The timer only ends the wait. */
static void on_timer(int unused G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static void on_signal(int signal G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    struct loop *loop = data;
    loop->scheduler->is_stopping = true;
}

/* Both would kill the process where a failed write is all that has happened. */
static void ignore_write_signals(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void catch_signals(struct loop *loop)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        loop->stops[i] = evsignal_new(loop->base, stop_signals[i], on_signal, loop);
        event_add(loop->stops[i], NULL);
    }
}

static void terminate_self(int signal G_GNUC_UNUSED)
{
    raise(SIGTERM);
}

/* Before the machine is measured, and before any wait. Returns why it has no scope, if it should.
 */
static GError *leave_login(void)
{
    GError *cause = NULL;
    signal(SCOPE_STOP_SIGNAL, terminate_self); /* until catch_signals */
    return systemd_leave_login(&cause) ? NULL : cause;
}

/* Only jobs that run here depend on these. */
static void note_what_jobs_lack(const struct scheduler *scheduler, const GError *no_scope)
{
    g_autoptr(GError) cause = NULL;
    if (scheduler->driver->ops->is_external)
        return;
    if (no_scope)
        g_ptr_array_add(scheduler->notices,
                        g_strconcat("the scheduler stays in the cgroup of your login: ",
                                    no_scope->message, NULL));
    if (!systemd_spare_shared_memory(&cause))
        g_ptr_array_add(scheduler->notices,
                        g_strdup_printf("a job may lose its shared memory when its owner logs out "
                                        "(%s); set RemoveIPC=no in logind.conf",
                                        cause->message));
}

static void announce(const struct scheduler_options *options, const struct serve_hooks *hooks,
                     const GPtrArray *notices)
{
    if (hooks)
        hooks->before_log(hooks->context, notices);
    log_line("mete " METE_VERSION " is serving in %s as process %d", options->state_dir,
             (int)getpid());
    for (unsigned i = 0; i < notices->len; i++)
        log_line("%s", (const char *)notices->pdata[i]);
    systemd_tell_ready();
    if (hooks)
        hooks->on_ready(hooks->context);
}

static void close_loop(struct loop *loop)
{
    calls_free(loop->calls);
    web_free(loop->web);
    server_free(loop->server);
    scheduler_close(loop->scheduler);
    event_free(loop->timer);
    for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
        event_free(loop->stops[i]);
    event_base_free(loop->base);
    state_watch_free(loop->watch);
}

static void recall_web(struct loop *loop)
{
    g_autofree char *address = settings_get(loop->scheduler->store, "http");
    g_autoptr(GError) cause = NULL;
    loop->web = address ? web_new(loop->base, address, &cause) : NULL;
    if (cause)
        settings_note_lost(loop->scheduler, "--http", cause);
}

/* An address that is given is tried first, so that one that fails is not remembered. */
static bool open_scheduler(struct loop *loop, const struct scheduler_options *options,
                           GError **error)
{
    if (options->http && *options->http && !(loop->web = web_new(loop->base, options->http, error)))
        return false;
    g_autofree char *database = g_build_filename(options->state_dir, STATE_DATABASE, NULL);
    bool is_new = access(database, F_OK) != 0;
    loop->scheduler = scheduler_open(loop->base, serve_drivers, options, error);
    if (!loop->scheduler || (is_new && state_dir_lock_database(options->state_dir, error) < 0))
        return false;
    loop->watch = state_watch_new(options->state_dir);
    if (!loop->web)
        recall_web(loop);
    return true;
}

bool loop_serve(const struct scheduler_options *options, const struct serve_hooks *hooks,
                GError **error)
{
    umask(077);
    g_autoptr(GError) no_scope = leave_login();
    /* The lock is held until the process ends. */
    if (options->is_standby ? !standby_await_lock(options, error)
                            : state_dir_lock(options->state_dir, error) < 0)
        return false;
    struct loop loop = {.base = event_base_new()};
    if (!loop.base)
        return failure(error, "cannot create an event loop");
    loop.timer = evtimer_new(loop.base, on_timer, NULL);
    ignore_write_signals();
    allocator_merge_blocks_at_once();
    bool is_open = open_scheduler(&loop, options, error);
    if (is_open)
        note_what_jobs_lack(loop.scheduler, no_scope);
    /* Only now, so that a signal ends a driver's wait for its cluster at once. */
    catch_signals(&loop);
    loop.server = is_open ? server_new(loop.base, options->state_dir, error) : NULL;
    loop.calls = calls_new(loop.scheduler);
    if (loop.server)
        announce(options, hooks, loop.scheduler->notices);
    bool served = loop.server && run(&loop, error);
    close_loop(&loop);
    return served;
}
