#include "world.h"

#include "auditor.h"
#include "clients.h"
#include "daemon/core/notifier.h"
#include "daemon/core/site_policy.h"
#include "daemon/serve.h"
#include "listener.h"
#include "machine.h"
#include "protocol/state_dir.h"
#include "store/jobs.h"

#include <inttypes.h>
#include <math.h>

#define FAULTS_END_S (ORIGIN_S + 5 * HOUR_S)
/* Whatever still waits then is held, inadmissible, short of funds or booked far ahead. */
#define PATIENCE_S (ORIGIN_S + 12 * HOUR_S)
#define CLIENTS_RETRY_S 20
#define SEEDS_PER_WRONG_FIRST_START 10
#define MOST_TURNS 100000
#define MOST_STORY_BYTES 1000000

/* When the troubles that are under way end, and the next begins. */
struct weather {
    int64_t next_fault_s;
    int64_t start_s;  /* of a scheduler that is down */
    int64_t mended_s; /* of the disk */
    int64_t power_cut_s;
    int64_t blunder_end_s;
    bool crash_is_due;
    bool has_backup;
};

void tell(struct world *world, const char *format, ...)
{
    if (world->fault)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(world->story, "%" PRId64 " ", world->now_s - ORIGIN_S);
    g_string_append_vprintf(world->story, format, arguments);
    g_string_append_c(world->story, '\n');
    va_end(arguments);
}

bool expect(struct world *world, bool condition, const char *format, ...)
{
    if (condition || world->fault)
        return condition;
    va_list arguments;
    va_start(arguments, format);
    world->fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

static void ignore_end(void *context G_GNUC_UNUSED, int64_t job_id G_GNUC_UNUSED)
{
}

/* As by SIGKILL: nothing more is written, so the log is left for the next start to recover. */
static void kill_scheduler(struct world *world)
{
    tell(world, "the scheduler is down");
    struct disk_faults faults = world->disk;
    world->disk = (struct disk_faults){0, 0, -1};
    g_clear_pointer(&world->scheduler, scheduler_close);
    world->disk = faults;
    world->orders_left = -1;
}

/* `error` is what the scheduler gave up with. Only a failing disk excuses that. */
static void note_exit(struct world *world, const struct weather *weather, const GError *error)
{
    tell(world, "the scheduler gives up: %s", error->message);
    expect(world, weather->mended_s != TIME_NEVER, "the disk is sound");
    kill_scheduler(world);
}

static struct scheduler *open_scheduler(const struct world *world, GError **error)
{
    struct scheduler_options options = {STATE_DIR, .notify = world->notifies ? "listen" : NULL};
    return scheduler_open(NULL, serve_drivers, &options, error);
}

static void start_scheduler(struct world *world, struct weather *weather)
{
    g_autoptr(GError) error = NULL;
    tell(world, "the scheduler starts");
    bool dies_again = strikes(world, 8);
    world->orders_left = dies_again ? between(&world->dice, 0, 2) : -1;
    world->began_in_blunder |= world->blunder_s && !world->has_served;
    world->scheduler = open_scheduler(world, &error);
    /* With no time server, an outage looks like a jump. */
    world->clock_has_jumped |= world->scheduler && world->scheduler->clock.follows_reboot &&
                               clock_lag_s(&world->scheduler->clock) && !world->has_time_server;
    world->has_served |= world->scheduler != NULL;
    if (!world->scheduler) {
        note_exit(world, weather, error);
    } else {
        scheduler_act(world->scheduler, ignore_end, NULL);
        if (dies_again)
            kill_scheduler(world);
    }
    weather->start_s = world->now_s + MINUTE_S;
}

enum crash_point {
    NO_CRASH,
    BEFORE_COMMIT,
    BEFORE_REPLY,
    AFTER_REPLY
};

/* The steps of run_round in daemon/serve.c. False if the scheduler cannot go on. */
static bool run_round(struct world *world, enum crash_point crash, GError **error)
{
    struct scheduler *scheduler = world->scheduler;
    world->sights[SIGHT_LEAP_UNDER_A_RUN] +=
        scheduler->clock.skipped_us && machine_next_s(world) != TIME_NEVER;
    if (!scheduler_begin(scheduler, error))
        return false;
    g_autoptr(Json) replies = clients_send(world);
    if (!scheduler->store_error && strikes(world, 6))
        clients_meddle(world);
    bool has_replies = json_array_size(replies) > 0;
    if (crash == BEFORE_COMMIT) {
        world->sights[SIGHT_CRASH_BEFORE_COMMIT] += has_replies;
        return true;
    }
    if (crash != NO_CRASH)
        world->orders_left = crash == AFTER_REPLY ? between(&world->dice, 0, 2) : 0;
    scheduler->puts_off_pass = strikes(world, 10);
    if (!scheduler_commit(scheduler, error))
        return false;
    world->sights[SIGHT_FAILED_COMMIT] += scheduler->store_error != NULL;
    world->sights[SIGHT_CRASH_BEFORE_REPLY] += crash == BEFORE_REPLY && has_replies;
    if (!scheduler->store_error && crash != BEFORE_REPLY)
        clients_hear(world, replies);
    else if (has_replies)
        world->retry_s = world->now_s + CLIENTS_RETRY_S;
    scheduler_act(scheduler, ignore_end, NULL);
    if (strikes(world, scheduler->store_error ? 3 : 30))
        clients_look(world);
    if (!scheduler->store_error && crash == NO_CRASH)
        audit_round(world);
    return true;
}

static void serve(struct world *world, struct weather *weather)
{
    if (clients_next_s(world) > world->now_s && scheduler_idle_us(world->scheduler) > 0)
        return;
    g_autoptr(GError) error = NULL;
    enum crash_point crash =
        weather->crash_is_due ? between(&world->dice, BEFORE_COMMIT, AFTER_REPLY) : NO_CRASH;
    weather->crash_is_due = false;
    bool sync_was_to_fail = world->disk.syncs_left == 0;
    bool goes_on = run_round(world, crash, &error);
    /* The next scheduler finds a commit that is not yet safe from a power cut. */
    bool leaves_unsynced = sync_was_to_fail && world->disk.syncs_left < 0 && strikes(world, 2);
    if (!goes_on)
        note_exit(world, weather, error);
    else if (crash != NO_CRASH || leaves_unsynced)
        kill_scheduler(world);
    if (leaves_unsynced)
        weather->power_cut_s = world->now_s + CLIENTS_RETRY_S + 1;
    if (!world->scheduler)
        weather->start_s =
            world->now_s +
            (leaves_unsynced || one_in(&world->dice, 2) ? 0 : between(&world->dice, 1, 2400));
}

static void invalidate_disk(struct world *world, struct weather *weather)
{
    struct dice *dice = &world->dice;
    int32_t how = between(dice, 0, 4);
    if (how < 2)
        world->disk.writes_left = between(dice, 0, 40);
    else if (how < 4)
        world->disk.statements_left = between(dice, 0, 25);
    else
        world->disk.syncs_left = 0;
    world->sync_has_failed |= how == 4;
    tell(world, "the disk will fail after %d writes, %d syncs or %d statements",
         world->disk.writes_left, world->disk.syncs_left, world->disk.statements_left);
    weather->mended_s = world->now_s + between(dice, 1, how == 4 ? 3600 : 900);
}

static void reboot(struct world *world, struct weather *weather)
{
    world->sights[SIGHT_REBOOT]++;
    weather->power_cut_s = TIME_NEVER;
    kill_scheduler(world);
    tell(world, "the power is cut");
    disk_cut_power();
    world->witness = world->synced_witness;
    world->boot++;
    machine_fail_node(world, -1);
    weather->start_s = world->now_s + between(&world->dice, 1, 600);
}

static void set_clock(struct world *world, int32_t by_s)
{
    world->sights[by_s < 0 ? SIGHT_CLOCK_SET_BACK : SIGHT_CLOCK_SET_AHEAD]++;
    world->clock_has_jumped = true;
    world->wall_offset_s += by_s;
    world->most_offset_s = MAX(world->most_offset_s, world->wall_offset_s);
    tell(world, "the wall clock is %" PRId64 " s ahead", world->wall_offset_s);
}

static void blunder(struct world *world, struct weather *weather)
{
    if (world->blunder_s)
        return;
    world->sights[SIGHT_CLOCK_BLUNDER]++;
    world->clock_has_jumped = true;
    world->blunder_s = between(&world->dice, 40, 4000) * DAY_S;
    weather->blunder_end_s = world->now_s + between(&world->dice, 1, 590);
    tell(world, "the wall clock is %" PRId64 " days ahead", world->blunder_s / DAY_S);
}

/* Another host is told to leave the directory alone. */
static void visit_from_another_host(struct world *world)
{
    struct witness own = world->witness;
    g_strlcpy(world->witness.host, "elsewhere", sizeof own.host);
    g_strlcpy(world->witness.boot_id, "another", sizeof own.boot_id);
    world->scheduler = open_scheduler(world, NULL);
    world->sights[SIGHT_OTHER_HOST]++;
    expect(world, !world->scheduler, "two hosts share the directory");
    world->witness = own;
}

/* Between two rounds, when the witness has seen every launch. */
static void tamper(struct world *world, struct weather *weather)
{
    if (!world->scheduler || world->witness.launching <= world->witness.generation ||
        world->scheduler->store_error || weather->mended_s != TIME_NEVER)
        return;
    world->synced_witness = world->witness;
    kill_scheduler(world);
    weather->start_s = world->now_s + between(&world->dice, 0, 2400);
    if (one_in(&world->dice, 3)) {
        visit_from_another_host(world);
        return;
    }
    tell(world, "the records in the spool are deleted");
    foreach_process (process, world)
        process->record_is_deleted = true;
}

static void bring_trouble(struct world *world, struct weather *weather)
{
    struct dice *dice = &world->dice;
    int32_t roll = between(dice, 1, 26);
    if (roll <= 7)
        weather->crash_is_due = true;
    else if (roll <= 15)
        invalidate_disk(world, weather);
    else if (roll <= 17)
        machine_fail_node(world, between(dice, 0, MOST_NODES - 1));
    else if (roll <= 19)
        reboot(world, weather);
    else if (roll <= 22)
        set_clock(world, between(dice, 1, 3600) * (roll == 20 ? -1 : 1));
    else if (roll <= 24)
        blunder(world, weather);
    else
        tamper(world, weather);
}

static void change_weather(struct world *world, struct weather *weather)
{
    struct dice *dice = &world->dice;
    if (weather->mended_s <= world->now_s) {
        tell(world, "the disk is sound");
        world->disk = NO_DISK_FAULTS;
        weather->mended_s = TIME_NEVER;
    }
    if (weather->power_cut_s <= world->now_s)
        reboot(world, weather);
    if (weather->blunder_end_s <= world->now_s) {
        world->blunder_s = 0;
        weather->blunder_end_s = TIME_NEVER;
    }
    if (weather->next_fault_s > world->now_s)
        return;
    if (!weather->has_backup && one_in(dice, 12)) {
        disk_back_up();
        weather->has_backup = true;
    }
    bring_trouble(world, weather);
    /* Faults come in bunches, as it is their meeting that does harm. */
    weather->next_fault_s += one_in(dice, 3) ? between(dice, 0, 300) : between(dice, 300, 9000);
    world->is_calm = weather->next_fault_s > FAULTS_END_S;
    weather->next_fault_s = world->is_calm ? TIME_NEVER : weather->next_fault_s;
}

static int64_t next_turn_s(struct world *world, const struct weather *weather)
{
    int64_t next_s = MIN(MIN(weather->next_fault_s, weather->mended_s), machine_next_s(world));
    next_s =
        MIN(MIN(next_s, listener_next_s(world)), MIN(weather->power_cut_s, weather->blunder_end_s));
    if (!world->scheduler)
        return MIN(next_s, weather->start_s);
    int64_t idle_s = scheduler_idle_us(world->scheduler) / G_USEC_PER_SEC;
    /* It would try its disk every second. */
    idle_s = world->scheduler->store_error ? MAX(idle_s, 2 * MINUTE_S) : idle_s;
    return MIN(MIN(next_s, clients_next_s(world)), world->now_s + idle_s);
}

static bool is_at_rest(struct world *world, const struct weather *weather)
{
    struct scheduler *scheduler = world->scheduler;
    bool is_quiet = world->is_calm && MIN(weather->mended_s, weather->power_cut_s) == TIME_NEVER &&
                    scheduler && !scheduler->store_error &&
                    driver_next_due_s(scheduler->driver) == TIME_NEVER &&
                    machine_next_s(world) == TIME_NEVER && clients_next_s(world) == TIME_NEVER;
    is_quiet = is_quiet && (!follows_blunder(world) || world->now_s > PATIENCE_S) &&
               !world->blunder_s && listener_next_s(world) == TIME_NEVER &&
               notifier_next_due_s(scheduler->notifier) == TIME_NEVER &&
               scheduler->purge_s == TIME_NEVER;
    return is_quiet &&
           (engine_wake_s(scheduler->engine) == TIME_NEVER || world->now_s > PATIENCE_S);
}

static void play(struct world *world, struct weather *weather)
{
    for (int32_t turn = 0; !world->fault; turn++) {
        machine_advance(world);
        listener_advance(world);
        change_weather(world, weather);
        if (world->scheduler)
            serve(world, weather);
        else if (weather->start_s <= world->now_s)
            start_scheduler(world, weather);
        if (is_at_rest(world, weather))
            return;
        expect(world, turn < MOST_TURNS && world->story->len < MOST_STORY_BYTES,
               "the run does not come to an end");
        int64_t next_s = next_turn_s(world, weather);
        world->now_s = MAX(world->now_s, next_s);
    }
}

static double total_usage(const struct world *world)
{
    g_autoptr(GArray) rows = engine_shares(world->scheduler->engine);
    return g_array_index(rows, struct share_row, 0).usage;
}

/* A scheduler at rest has nothing in memory that the store lacks, and nothing that it could start.
 */
static void restart_at_rest(struct world *world, struct weather *weather)
{
    g_autoptr(GError) error = NULL;
    expect(world, run_round(world, NO_CRASH, &error), "the last round fails");
    guint launches = world->processes->len;
    bool could_start = engine_wake_s(world->scheduler->engine) != TIME_NEVER;
    int64_t stopped_s = world->scheduler->now_s;
    double usage = total_usage(world);
    g_autoptr(GArray) before = engine_job_ids(world->scheduler->engine);
    kill_scheduler(world);
    start_scheduler(world, weather);
    if (!world->scheduler)
        return;
    g_autoptr(GArray) after = engine_job_ids(world->scheduler->engine);
    expect(world, before->len == after->len, "a restart changes the number of jobs");
    /* One that follows the clock back meets another time, with its own credit and reservations. */
    could_start |= world->scheduler->now_s < stopped_s;
    expect(world, could_start || launches == world->processes->len, "a restart frees a job");
    /* With the wall clock behind, time goes on from the last commit, and usage has decayed less. */
    expect(world,
           fabs(total_usage(world) - usage) <= 1e-6 * usage + 1e-3 || world->clock_has_jumped,
           "a restart changes the usage from %f to %f", usage, total_usage(world));
}

static void cancel_the_rest(struct world *world)
{
    g_autoptr(GError) error = NULL;
    scheduler_begin(world->scheduler, &error);
    g_autoptr(GArray) ids = job_store_unfinished(world->scheduler->store);
    for (guint i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        json_decref(
            client_ask(world, "cancel", json_pack("{s[o]}", "jobs", json_sprintf("%" PRId64, id))));
        world->jobs[id].is_cancelled = true;
    }
    expect(world, scheduler_commit(world->scheduler, &error), "the cancellations fail");
    scheduler_act(world->scheduler, ignore_end, NULL);
}

/* No dates move for a lead of less than that. It must go while the queue is empty. */
static void rest_for_a_minute(struct world *world)
{
    world->now_s += MINUTE_S;
    expect(world, run_round(world, NO_CRASH, NULL), "a round at rest fails");
}

/* At the very end, when every job has had its turn. */
static void put_backup_back(struct world *world, struct weather *weather)
{
    int64_t last_id = job_store_last_id(world->scheduler->store);
    guint launches = world->processes->len;
    kill_scheduler(world);
    tell(world, "the database is put back from a copy");
    disk_put_backup_back();
    world->is_put_back = true;
    world->sights[SIGHT_DATABASE_PUT_BACK]++;
    start_scheduler(world, weather);
    expect(world, launches == world->processes->len, "a job runs again");
    expect(world, world->scheduler && world->scheduler->next_job_id > last_id,
           "an id is given again");
}

static void with_store(struct world *world, const char *policy_text)
{
    g_autoptr(Store) store = store_open(STATE_DIR "/" STATE_DATABASE, NULL);
    if (policy_text)
        site_policy_remember(store, STATE_DIR "/policy.yaml", policy_text);
    world->policy_text = policy_text;
}

void world_prepare_disk(struct world *world)
{
    world->disk = NO_DISK_FAULTS;
    disk_install(&world->disk);
    with_store(world, NULL);
    disk_take_snapshot();
}

void world_begin(struct world *world, const struct scenario *scenario)
{
    *world = (struct world){
        .scenario = scenario,
        .dice = {g_rand_new_with_seed(~scenario->seed)},
        .now_s = ORIGIN_S,
        .disk = NO_DISK_FAULTS,
        .processes = g_ptr_array_new_full(MOST_JOBS, g_free),
        .calls = g_array_new(false, false, sizeof(struct call)),
        .notice_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .delivered = g_hash_table_new(NULL, NULL),
        .next_step = scenario->steps,
        .deposits = g_ptr_array_new(),
        .story = g_string_new(NULL),
    };
    disk_return_to_snapshot();
    with_store(world, live_policy_text(scenario, 0));
}

void world_run(struct world *world, const struct scenario *scenario)
{
    world_begin(world, scenario);
    struct weather weather = {ORIGIN_S + between(&world->dice, 0, 1800), ORIGIN_S, TIME_NEVER,
                              TIME_NEVER, TIME_NEVER};
    world->notifies = one_in(&world->dice, 3);
    world->has_time_server = one_in(&world->dice, 2);
    if (scenario->seed % SEEDS_PER_WRONG_FIRST_START == 0)
        blunder(world, &weather);
    play(world, &weather);
    weather.crash_is_due = false;
    if (!world->fault)
        restart_at_rest(world, &weather);
    if (!world->fault)
        cancel_the_rest(world);
    play(world, &weather);
    if (!world->fault && follows_blunder(world))
        rest_for_a_minute(world);
    if (!world->fault)
        audit_end(world);
    if (!world->fault && weather.has_backup)
        put_backup_back(world, &weather);
}

void world_release(struct world *world)
{
    g_clear_pointer(&world->scheduler, scheduler_close);
    g_rand_free(world->dice.random);
    g_ptr_array_unref(world->processes);
    g_ptr_array_unref(world->deposits);
    g_array_unref(world->calls);
    g_hash_table_unref(world->notice_ids);
    g_hash_table_unref(world->delivered);
    g_string_free(world->story, true);
    g_free(world->fault);
}
