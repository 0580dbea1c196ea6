#include "replay/habits/generate.h"

#include "base/calendar.h"
#include "base/text.h"
#include "replay/habits/arrange.h"

#include <math.h>

/* A long workload is made in stretches of whole weeks, so that memory does not grow with it. */
#define STRETCH_DAYS INT64_C(91)
#define STRETCH_JOBS_MAX 2e7

bool first_day_parse(const char *text, int64_t *day, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    int64_t time_s = 0;
    if (!instant_parse(text, utc, &time_s, NULL) || time_s < FIRST_REAL_DATE_S ||
        time_s > DURATION_MAX_S || time_s % DAY_S)
        return failure(error, "`%s` is not a day from 1980 on, such as 2027-01-04", text);
    *day = time_s / DAY_S;
    return true;
}

static bool hand_over(const struct drawn_job *job, int64_t number, const struct generation *order)
{
    struct job_id_text id = job_id_format(number, 0, 0);
    g_autofree char *new_name =
        job->newcomer ? g_strdup_printf("%s+%d", job->user->name, job->newcomer) : NULL;
    struct job_record record = job->routine->job;
    record.id = id.text;
    record.request.user = new_name ? new_name : job->user->name;
    record.submit_s =
        calendar_instant(job->submit_s / DAY_S, (int32_t)(job->submit_s % DAY_S), order->zone);
    record.runtime_s = job->runtime_s;
    record.state = job->state;
    return order->take(&record, order->context);
}

/* The last stretch takes the odd days too. */
static struct stretch stretch_from(int64_t day, const struct generation *order)
{
    bool is_last = order->days - day < 2 * STRETCH_DAYS;
    return (struct stretch){.from_s = (order->first_day + day) * DAY_S,
                            .length_s = (is_last ? order->days - day : STRETCH_DAYS) * DAY_S,
                            .is_last = is_last,
                            .crowd = order->growth};
}

bool habits_generate(const struct habits *habits, const struct generation *order,
                     struct mismatch *mismatch, GError **error)
{
    double fraction_a_second = order->growth / (double)habits->span_s;
    double jobs_a_day = habits_demand(habits).jobs * fraction_a_second * DAY_S;
    if (jobs_a_day * (double)MIN(order->days, 2 * STRETCH_DAYS) > STRETCH_JOBS_MAX)
        return failure(error,
                       "%s jobs a day are too many for so long; ask for fewer days or less growth",
                       number_format(jobs_a_day, 0).text);
    const guint32 seeds[] = {(guint32)order->seed, (guint32)(order->seed >> 32), order->stream};
    g_autoptr(GRand) dice = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
    g_autoptr(Urn) urn = urn_new(habits);
    *mismatch = (struct mismatch){0};
    int64_t number = 0;
    for (int64_t day = 0; day < order->days && order->growth > 0;) {
        struct stretch stretch = stretch_from(day, order);
        struct mismatch found = {0};
        g_autoptr(GArray) jobs =
            urn_draw(urn, fraction_a_second * (double)stretch.length_s, dice, &found);
        mismatch->load = fmax(mismatch->load, found.load);
        mismatch->distance = fmax(mismatch->distance, found.distance);
        arrange_jobs(jobs, &stretch, dice);
        each_in (const struct drawn_job, job, jobs)
            if (!hand_over(job, ++number, order))
                return true;
        day += stretch.length_s / DAY_S;
    }
    return true;
}
