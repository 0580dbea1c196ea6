/* Times single passes of the engine over a deep queue, and prints the figures as JSON. */
#include "engine/view.h"
#include "formats/policy_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define START_S INT64_C(1800000000)
#define USERS_PER_ACCOUNT 10

struct trial {
    struct engine *engine;
    GRand *dice;
    GArray *running; /* ids */
    int64_t now_s;
    int64_t job_count;
};

static void step(struct trial *trial, struct event event)
{
    struct action_list actions;
    g_autoptr(GError) error = NULL;
    event.time_s = event.end_s = trial->now_s;
    if (!engine_step(trial->engine, &event, &actions, &error))
        g_error("%s", error->message);
    for (size_t i = 0; i < actions.count; i++) {
        if (actions.items[i].kind == ACTION_REFUSE)
            g_error("%s", actions.items[i].detail);
        if (actions.items[i].kind == ACTION_START)
            g_array_append_val(trial->running, actions.items[i].job_id);
    }
}

static struct trial trial_new(const char *policy_text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Policy) policy = policy_from_text(policy_text, &(struct policy_setting){0}, &error);
    if (!policy)
        g_error("%s", error->message);
    return (struct trial){engine_new(policy, bank_new(), START_S), g_rand_new_with_seed(1),
                          g_array_new(FALSE, FALSE, sizeof(int64_t)), START_S};
}

static void submit(struct trial *trial, const struct job_request *request)
{
    step(trial, (struct event){EVENT_SUBMIT, .job_id = ++trial->job_count, .request = request});
}

static double time_pass_s(struct trial *trial)
{
    int64_t began_us = g_get_monotonic_time();
    step(trial, (struct event){EVENT_TICK});
    return (double)(g_get_monotonic_time() - began_us) / G_USEC_PER_SEC;
}

static int64_t count_bookings(const struct trial *trial)
{
    int64_t count = 0;
    struct job_view view;
    for (int64_t id = 1; id <= trial->job_count; id++)
        count += engine_view_job(trial->engine, id, &view) && view.booked_s != TIME_NONE;
    return count;
}

/* The cluster and queue of slurm-baseline. Kept bookings make the pass plan every job. */
static void plan_every_job(int64_t job_count)
{
    struct trial trial =
        trial_new("nodes: [{names: 'n[1-4]', cores: 8}]\n"
                  "priority: {weights: {age: 1000, fairshare: 10000, size: 1000}}\n"
                  "scheduling: {bookings: all, keep_bookings: true}\n");
    submit(&trial, &(struct job_request){.user = "root", .cpus = 32, .time_limit_s = 2 * HOUR_S});
    time_pass_s(&trial);
    for (int64_t i = 0; i < job_count; i++)
        submit(&trial, &(struct job_request){.user = "root",
                                             .cpus = (int32_t)(1 + i * 7 % 16),
                                             .time_limit_s = (1 + i * 13 % 10) * MINUTE_S});
    double pass_s = time_pass_s(&trial);
    printf("{\"pass_s\": %f, \"booked\": %ld}\n", pass_s, (long)count_bookings(&trial));
}

/* Any user, size, memory and limit go together, so few jobs are alike. */
static void submit_any(struct trial *trial, int32_t user_count)
{
    static const int64_t limits_min[] = {10, 30, 60, 120, 240, 360, 480, 720, 1440, 2880};
    char user[16];
    char account[16];
    char name[24];
    int32_t number = g_rand_int_range(trial->dice, 0, user_count);
    g_snprintf(user, sizeof user, "user%d", number);
    g_snprintf(account, sizeof account, "group%d", number / USERS_PER_ACCOUNT);
    g_snprintf(name, sizeof name, "run%d", g_rand_int_range(trial->dice, 0, 10));
    struct job_request request = {.name = name, .user = user, .account = account};
    request.cpus = 1 << g_rand_int_range(trial->dice, 0, 9);
    request.memory_basis = MEMORY_TOTAL;
    request.memory_mib = (int64_t)request.cpus * 1024 << g_rand_int_range(trial->dice, 0, 3);
    request.time_limit_s =
        limits_min[g_rand_int_range(trial->dice, 0, G_N_ELEMENTS(limits_min))] * MINUTE_S;
    submit(trial, &request);
}

/* Not getrusage's, which begins at the peak of the process that started this one. */
static double peak_bytes(void)
{
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    const char *line = status ? strstr(status, "VmHWM:") : NULL;
    g_assert(line);
    return strtod(line + strlen("VmHWM:"), NULL) * 1024;
}

/* The first pass meets every job for the first time. Before the second, a hundredth of the running
 * jobs end and fair-share is refreshed, so that every priority has changed. */
static void scan_a_large_site(int32_t node_count, int32_t user_count, int64_t job_count)
{
    g_autofree char *policy =
        g_strdup_printf("extends: fair\nfairshare: {every: 5m}\n"
                        "nodes: [{names: 'n[1-%d]', cores: 32, memory: 128G}]\n",
                        node_count);
    struct trial trial = trial_new(policy);
    while (trial.job_count == trial.running->len) {
        for (int32_t i = 0; i < node_count / 10 + 1; i++)
            submit_any(&trial, user_count);
        time_pass_s(&trial);
    }
    double bytes_before = peak_bytes();
    for (int64_t i = 0; i < job_count; i++)
        submit_any(&trial, user_count);
    trial.now_s += 5 * MINUTE_S;
    double first_s = time_pass_s(&trial);

    trial.now_s += 4 * MINUTE_S + 1;
    guint running_count = trial.running->len;
    for (guint i = 0; i < running_count; i += 100)
        step(&trial,
             (struct event){EVENT_FINISH, .job_id = g_array_index(trial.running, int64_t, i),
                            .outcome = JOB_COMPLETED});
    trial.now_s += MINUTE_S;
    double second_s = time_pass_s(&trial);
    printf("{\"first_pass_s\": %f, \"second_pass_s\": %f, \"bytes_per_job\": %f, \"running\": %u, "
           "\"started\": %u}\n",
           first_s, second_s, (peak_bytes() - bytes_before) / (double)job_count, running_count,
           trial.running->len - running_count);
}

static int32_t count_from(const char *text)
{
    return (int32_t)CLAMP(strtol(text, NULL, 10), 1, INT32_MAX);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "plan") == 0) {
        plan_every_job(count_from(argv[2]));
    } else if (argc == 5 && strcmp(argv[1], "site") == 0) {
        scan_a_large_site(count_from(argv[2]), count_from(argv[3]), count_from(argv[4]));
    } else {
        g_printerr("usage: time-pass plan JOBS\n       time-pass site NODES USERS JOBS\n");
        return 2;
    }
    return 0;
}
