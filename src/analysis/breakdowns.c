/* The same figures for all jobs, and for each user, account, partition, QOS, tag, month and year.
 */
#include "analysis/parts.h"
#include "analysis/ranks.h"

#include <math.h>

struct tally {
    int64_t rows;
    int64_t jobs;
    int64_t runs;
    int64_t runs_with_cpu_s; /* those whose CPUs and run time are both known */
    int64_t untimed_runs;
    int64_t never_ran;
    int64_t unfinished;
    int64_t near_misses;
    double cpu_s; /* sums of whole seconds stay exact */
    double gpu_s;
    double lost_cpu_hours;
    double charge;
    int64_t class_jobs[ACCURACY_CLASS_COUNT + 1];
    double class_cpu_s[ACCURACY_CLASS_COUNT + 1];
};

/* For each row. `from_eligibility` is NULL where the input does not say when that came. */
struct waits {
    double *from_submission;
    double *from_eligibility;
};

static void tally_add(struct tally *tally, const struct row *row, double lost_cpu_hours)
{
    double runtime_s = row->ran ? (double)row->runtime_s : 0;
    tally->rows++;
    tally->jobs += !row->ran_again;
    tally->runs += row->ran || row->ran_untimed;
    tally->runs_with_cpu_s += row->ran && row->has_cpus;
    tally->untimed_runs += row->ran_untimed;
    tally->never_ran += !row->ran && !row->ran_untimed && !row->unfinished && !row->ran_again;
    tally->unfinished += row->unfinished;
    tally->near_misses += row->is_near_miss;
    tally->cpu_s += runtime_s * row->cpus;
    tally->gpu_s += runtime_s * row->gpus;
    tally->lost_cpu_hours += lost_cpu_hours;
    tally->charge += row->charge;
    tally->class_jobs[row->accuracy]++;
    tally->class_cpu_s[row->accuracy] += runtime_s * row->cpus;
}

static void put_accuracy(json_t *out, const struct tally *tally)
{
    json_t *classes = json_object();
    int64_t judged = 0;
    for (enum accuracy_class class = 0; class < ACCURACY_CLASS_COUNT; class ++) {
        json_t *figures = json_object();
        json_put_count(figures, "jobs", tally->class_jobs[class]);
        json_put_figure(figures, "cpu_hours", tally->class_cpu_s[class] / HOUR_S);
        json_object_set_new(classes, accuracy_class_name(class), figures);
        judged += tally->class_jobs[class];
    }
    json_object_set_new(out, "accuracy", classes);
    json_put_count(out, "judged_jobs", judged);
    json_put_figure(out, "normal_fraction",
                    ratio((double)tally->class_jobs[ACCURACY_NORMAL], (double)judged));
    json_put_figure(out, "lost_cpu_hours", judged ? tally->lost_cpu_hours : NAN);
}

static void put_tally(json_t *out, const struct tally *tally,
                      const struct job_frame_setting *setting)
{
    json_put_count(out, "jobs", tally->jobs);
    json_put_count(out, "runs", tally->runs);
    json_put_count(out, "never_ran", tally->never_ran);
    json_put_count(out, "unfinished", tally->unfinished);
    json_put_count(out, "untimed_runs", tally->untimed_runs);
    json_put_figure(out, "cpu_hours",
                    tally->runs && !tally->runs_with_cpu_s ? NAN : tally->cpu_s / HOUR_S);
    json_put_figure(out, "gpu_hours",
                    tally->runs && tally->runs == tally->untimed_runs ? NAN
                                                                      : tally->gpu_s / HOUR_S);
    put_accuracy(out, tally);
    if (setting->has_costs)
        json_put_figure(out, "charge", tally->charge);
    if (setting->has_costs && setting->currency)
        json_put_figure(out, "money", tally->charge * setting->money_per_unit);
}

static void put_waits(json_t *out, const char *kind, const struct spread *spread)
{
    const char *const names[] = {"min", "mean", "median", "p95", "max"};
    const double figures[] = {spread->min, spread->mean, spread->median, spread->p95, spread->max};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char key[32];
        g_snprintf(key, sizeof key, "%s_%s_s", names[i], kind);
        json_put_figure(out, key, figures[i]);
    }
}

/* One object for each group that has rows. With `groups` NULL, there is one group, rows or none. */
static json_t *describe(const struct job_frame *job_frame, const struct tally *tallies,
                        const struct waits *waits, const uint32_t *groups,
                        const struct names *names)
{
    uint32_t count = names ? names_count(names) : 1;
    g_autofree struct spread *submitted =
        spreads_by_group(waits->from_submission, groups, job_frame->count, count);
    g_autofree struct spread *eligible = spreads_by_group(
        waits->from_eligibility, groups, waits->from_eligibility ? job_frame->count : 0, count);
    json_t *list = json_array();
    for (uint32_t group = 0; group < count; group++) {
        if (names && tallies[group].rows == 0)
            continue;
        json_t *out = json_object();
        if (names)
            json_put_text(out, "name", names_text(names, group));
        put_tally(out, &tallies[group], &job_frame->setting);
        if (job_frame->fields & FIELD_NEAR_MISS)
            json_put_count(out, "near_misses", tallies[group].near_misses);
        put_waits(out, "wait", &submitted[group]);
        put_waits(out, "eligible_wait", &eligible[group]);
        json_array_append_new(list, out);
    }
    return list;
}

static json_t *describe_dimension(const struct job_frame *job_frame, enum dimension by,
                                  const struct tally *tallies, const struct waits *waits)
{
    if (names_count(&job_frame->names[by]) == 1)
        return json_array();
    g_autofree uint32_t *groups = job_frame_names(job_frame, by);
    json_t *list = describe(job_frame, tallies, waits, groups, &job_frame->names[by]);
    json_sort(list, json_compare_texts, "name");
    if (by < FILTER_COUNT)
        keep_largest(list, "cpu_hours", SIZE_MAX);
    return list;
}

static void tally_rows(const struct job_frame *job_frame, struct tally *total,
                       struct tally **tallies)
{
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        if (!row->selected)
            continue;
        double lost_cpu_hours = row_lost_cpu_hours(row, job_frame->query.checkpoint_s);
        tally_add(total, row, lost_cpu_hours);
        for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
            tally_add(&tallies[by][row->names[by]], row, lost_cpu_hours);
    }
}

void add_breakdowns(const struct job_frame *job_frame, json_t *out)
{
    struct tally total = {0};
    struct tally *tallies[DIMENSION_COUNT];
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        tallies[by] = g_new0(struct tally, names_count(&job_frame->names[by]));
    tally_rows(job_frame, &total, tallies);
    g_autofree double *from_submission = job_frame_measure(job_frame, row_wait_s);
    g_autofree double *from_eligibility = job_frame->fields & FIELD_ELIGIBLE
                                              ? job_frame_measure(job_frame, row_eligible_wait_s)
                                              : NULL;
    struct waits waits = {from_submission, from_eligibility};

    json_t *breakdowns = json_object();
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        json_object_set_new(breakdowns, dimension_name(by),
                            describe_dimension(job_frame, by, tallies[by], &waits));
        g_free(tallies[by]);
    }
    json_put_count(out, "users", (int64_t)json_array_size(json_object_get(breakdowns, "user")));
    g_autoptr(Json) totals = describe(job_frame, &total, &waits, NULL, NULL);
    json_object_update(out, json_array_get(totals, 0));
    json_object_set_new(out, "by", breakdowns);
}
