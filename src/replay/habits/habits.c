#include "replay/habits/habits.h"

#include "analysis/measures.h"
#include "base/calendar.h"

#include <math.h>

static void clear_routine(void *routine)
{
    g_array_unref(((struct routine *)routine)->bands);
}

static void clear_user(void *user)
{
    g_array_unref(((struct user_habits *)user)->routines);
}

struct habits *habits_new(int64_t span_s)
{
    struct habits *habits = g_new0(struct habits, 1);
    habits->span_s = span_s;
    habits->users = g_array_new(false, false, sizeof(struct user_habits));
    g_array_set_clear_func(habits->users, clear_user);
    habits->strings = g_string_chunk_new(1 << 12);
    return habits;
}

void habits_free(struct habits *habits)
{
    if (!habits)
        return;
    g_array_unref(habits->users);
    g_string_chunk_free(habits->strings);
    g_free(habits);
}

struct user_habits *habits_add_user(struct habits *habits, const char *name)
{
    struct user_habits user = {.name = g_string_chunk_insert(habits->strings, name),
                               .routines = g_array_new(false, false, sizeof(struct routine))};
    g_array_set_clear_func(user.routines, clear_routine);
    g_array_append_val(habits->users, user);
    return &g_array_index(habits->users, struct user_habits, habits->users->len - 1);
}

struct routine *habits_add_routine(struct habits *habits, struct user_habits *user,
                                   const struct job_record *request)
{
    struct routine routine = {.job = *request,
                              .bands = g_array_new(false, false, sizeof(struct band))};
    routine.job.id = "";
    job_record_keep(&routine.job, habits->strings);
    g_array_append_val(user->routines, routine);
    return &g_array_index(user->routines, struct routine, user->routines->len - 1);
}

int64_t routine_jobs(const struct routine *routine)
{
    int64_t jobs = 0;
    each_in (const struct band, band, routine->bands)
        jobs += band->jobs;
    return jobs;
}

static void add_demand(struct demand *demand, const struct user_habits *user)
{
    each_in (const struct routine, routine, user->routines) {
        each_in (const struct band, band, routine->bands) {
            double seconds = (double)band->jobs * (double)band->runtime_s;
            demand->jobs += (double)band->jobs;
            demand->cpu_s += seconds * routine->job.request.cpus;
            demand->gpu_s += seconds * routine->job.request.gpus;
        }
    }
}

struct demand habits_demand(const struct habits *habits)
{
    struct demand demand = {0};
    each_in (const struct user_habits, user, habits->users)
        add_demand(&demand, user);
    return demand;
}

/* The class of most of the user's jobs; NULL if none has a limit. */
static const char *usual_accuracy(const struct user_habits *user)
{
    int64_t jobs[ACCURACY_CLASS_COUNT] = {0};
    each_in (const struct routine, routine, user->routines) {
        int64_t limit_s = routine->job.request.time_limit_s;
        each_in (const struct band, band, routine->bands)
            if (limit_s)
                jobs[accuracy_classify(&DEFAULT_ACCURACY_RULES, band->runtime_s, limit_s,
                                       band->state == JOB_TIMEOUT)] += band->jobs;
    }
    enum accuracy_class most = 0;
    for (enum accuracy_class class = 0; class < ACCURACY_CLASS_COUNT; class ++)
        most = jobs[class] > jobs[most] ? class : most;
    return jobs[most] ? accuracy_class_name(most) : NULL;
}

static void put_demand(json_t *out, const struct demand *demand, int64_t span_s)
{
    json_put_count(out, "jobs", (int64_t)demand->jobs);
    json_put_figure(out, "mean_cpus", demand->cpu_s / (double)span_s);
    json_put_figure(out, "mean_gpus", demand->gpu_s / (double)span_s);
}

static json_t *describe_user(const struct user_habits *user, int64_t span_s)
{
    struct demand demand = {0};
    add_demand(&demand, user);
    double batches = demand.jobs;
    int64_t chained = 0;
    each_in (const struct routine, routine, user->routines) {
        batches -= (double)routine->together;
        chained += routine->chained ? routine_jobs(routine) : 0;
    }
    json_t *out = json_pack("{so}", "user", json_text(user->name));
    put_demand(out, &demand, span_s);
    json_put_figure(out, "jobs_per_batch", demand.jobs / fmax(1, batches));
    json_object_set_new(
        out, "think_s",
        json_seconds(user->think.count ? user->think.means_s[user->think.count / 2] : TIME_NONE));
    json_put_count(out, "chained_jobs", chained);
    json_put_text(out, "accuracy", usual_accuracy(user));
    return out;
}

json_t *habits_describe(const struct habits *habits)
{
    struct demand demand = habits_demand(habits);
    json_t *out = json_object();
    json_put_count(out, "span_s", habits->span_s);
    put_demand(out, &demand, habits->span_s);
    json_t *users = json_array();
    each_in (const struct user_habits, user, habits->users)
        json_array_append_new(users, describe_user(user, habits->span_s));
    json_sort(users, json_compare_falling, "mean_cpus");
    json_object_set_new(out, "users", users);
    return out;
}

int week_hour(int64_t local_s)
{
    int64_t since_monday_s = local_s % WEEK_S + WEEK_S + calendar_weekday(0) * DAY_S;
    return (int)(since_monday_s % WEEK_S / HOUR_S);
}
