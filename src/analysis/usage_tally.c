#include "analysis/usage_tally.h"

#include "analysis/parts.h"
#include "formats/wait_split_json.h"

#include <math.h>

#define JOULES_PER_KWH 3.6e6

static void count_job(struct piece_use *use, const struct job_frame *job_frame,
                      const struct row *row)
{
    uint32_t *counts = use->plain.counts;
    counts[COUNT_JOBS] = !row->ran_again;
    counts[COUNT_RUNS] = row->ran || row->ran_untimed;
    counts[COUNT_UNTIMED_RUNS] = row->ran_untimed;
    counts[COUNT_NEVER_RAN] = !counts[COUNT_RUNS] && !row->unfinished && !row->ran_again;
    counts[COUNT_UNFINISHED] = row->unfinished;
    counts[COUNT_WAITING] = row_still_waits(row);
    counts[COUNT_NEAR_MISSES] = row->is_near_miss;
    counts[COUNT_MEASURED_RUNS] = use->efficiency != NULL;
    use->plain.lost_cpu_hours = row_lost_cpu_hours(row, job_frame->query.checkpoint_s);
    use->split = job_frame->splits ? &job_frame->splits[row - job_frame->rows] : NULL;
}

struct piece_use piece_use_of(const struct job_frame *job_frame, const struct piece *piece)
{
    const struct row *row = piece->row;
    struct piece_use use = {
        .plain.counts = {[COUNT_PIECES] = 1,
                         [COUNT_RUN_PIECES] = row->ran || row->ran_untimed,
                         [COUNT_TIMED_PIECES] = row->ran,
                         [COUNT_PIECES_WITH_CPU_S] = row->ran && row->has_cpus},
        .plain.cost = piece_cost(job_frame, piece),
        .piece = piece,
        .efficiency = job_frame_efficiency(job_frame, row),
    };
    double covered_s = (double)span_length_s(span_overlap(piece->span, job_frame->covered));
    for (enum held held = 0; held < HELD_COUNT; held++) {
        use.plain.held_s[held] = row_amount(row, held) * (double)piece->run_s;
        use.plain.covered_s[held] = row_amount(row, held) * covered_s;
    }
    if (piece->has_end)
        count_job(&use, job_frame, row);
    return use;
}

static void add_efficiency(struct usage_tally *tally, const struct piece_use *use)
{
    const struct piece *piece = use->piece;
    const struct efficiency *efficiency = use->efficiency;
    const struct row *row = piece->row;
    double run_s = (double)piece->run_s;
    for (enum held held = 0; held < HELD_COUNT; held++) {
        if (isnan(efficiency->used[held]))
            continue;
        double amount = row_amount(row, held);
        struct held_tally *sums = &tally->held[held];
        sums->measured_s += amount * run_s;
        sums->used_s += efficiency->used[held] * run_s;
        sums->idle_s += fmax(0, amount - efficiency->used[held]) * run_s;
        sums->saved_s += (amount - efficiency->sufficient[held]) * run_s;
    }
    cost_add(&tally->idle_cost,
             cost_part(use->plain.cost, efficiency_idle_fraction(efficiency, row->gpus)));
    cost_add(&tally->saved_cost, cost_part(use->plain.cost, efficiency->saved_fraction));
    if (!isnan(efficiency->energy_j))
        tally->energy_j += efficiency->energy_j * run_s / (double)row->runtime_s;
}

void usage_tally_add(struct usage_tally *restrict tally, const struct piece_use *restrict use)
{
    const struct row *row = use->piece->row;
    for (enum tally_count i = 0; i < TALLY_COUNT_COUNT; i++)
        tally->plain.counts[i] += use->plain.counts[i];
    for (enum held held = 0; held < HELD_COUNT; held++) {
        tally->plain.held_s[held] += use->plain.held_s[held];
        tally->plain.covered_s[held] += use->plain.covered_s[held];
    }
    tally->plain.lost_cpu_hours += use->plain.lost_cpu_hours;
    cost_add(&tally->plain.cost, use->plain.cost);
    tally->class_jobs[row->accuracy] += use->piece->has_end;
    tally->class_cpu_s[row->accuracy] += use->plain.held_s[HELD_CPUS];
    if (use->plain.counts[COUNT_WAITING])
        tally->longest_waiting_s = MAX(tally->longest_waiting_s, row->runtime_s);
    if (use->split)
        wait_split_add(&tally->causes, use->split);
    if (use->efficiency)
        add_efficiency(tally, use);
}

static void put_accuracy(json_t *out, const struct usage_tally *tally)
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
    json_put_figure(out, "lost_cpu_hours", judged ? tally->plain.lost_cpu_hours : NAN);
}

static double hours_of(double amount_s, enum held held)
{
    return amount_s / HOUR_S / held_keys[held].unit;
}

void usage_tally_put_efficiency(json_t *out, const struct usage_tally *tally,
                                const struct job_frame_setting *setting)
{
    json_t *fractions = json_object();
    json_object_set_new(out, "efficiency", fractions);
    bool is_measured = false;
    for (enum held held = 0; held < HELD_COUNT; held++) {
        const struct held_tally *sums = &tally->held[held];
        json_put_figure(fractions, held_keys[held].name, ratio(sums->used_s, sums->measured_s));
        if (sums->measured_s == 0)
            continue;
        is_measured = true;
        json_put_figure(out, held_keys[held].idle_hours, hours_of(sums->idle_s, held));
        json_put_figure(out, held_keys[held].saved_hours, hours_of(sums->saved_s, held));
    }
    if (is_measured) {
        put_cost(out, "idle_charge", "idle_money", tally->idle_cost, setting);
        put_cost(out, "saved_charge", "saved_money", tally->saved_cost, setting);
    }
    if (tally->energy_j > 0)
        json_put_figure(out, "energy_kwh", tally->energy_j / JOULES_PER_KWH);
}

static void put_hours(json_t *out, const struct usage_tally *tally,
                      const struct job_frame *job_frame, int64_t covered_s)
{
    const uint32_t *counts = tally->plain.counts;
    bool is_timed = !counts[COUNT_RUN_PIECES] || counts[COUNT_TIMED_PIECES];
    const bool is_known[] = {!counts[COUNT_RUN_PIECES] || counts[COUNT_PIECES_WITH_CPU_S],
                             is_timed && job_frame->fields & FIELD_MEMORY, is_timed};
    for (enum held held = 0; held < HELD_COUNT; held++) {
        double offered_s = job_frame_capacity(job_frame, held) * (double)covered_s;
        json_put_figure(out, held_keys[held].hours,
                        is_known[held] ? hours_of(tally->plain.held_s[held], held) : NAN);
        json_put_figure(out, held_keys[held].utilization,
                        ratio(tally->plain.covered_s[held], offered_s));
    }
}

void usage_tally_put(json_t *out, const struct usage_tally *tally,
                     const struct job_frame *job_frame, int64_t covered_s)
{
    const uint32_t *counts = tally->plain.counts;
    json_put_count(out, "jobs", counts[COUNT_JOBS]);
    json_put_count(out, "runs", counts[COUNT_RUNS]);
    json_put_count(out, "never_ran", counts[COUNT_NEVER_RAN]);
    json_put_count(out, "unfinished", counts[COUNT_UNFINISHED]);
    json_put_count(out, "waiting", counts[COUNT_WAITING]);
    json_put_figure(out, "longest_waiting_s",
                    counts[COUNT_WAITING] ? (double)tally->longest_waiting_s : NAN);
    json_put_count(out, "untimed_runs", counts[COUNT_UNTIMED_RUNS]);
    json_put_count(out, "measured_runs", counts[COUNT_MEASURED_RUNS]);
    if (job_frame->fields & FIELD_NEAR_MISS)
        json_put_count(out, "near_misses", counts[COUNT_NEAR_MISSES]);
    if (job_frame->splits)
        json_object_set_new(out, "causes", wait_split_to_json(&tally->causes));
    put_hours(out, tally, job_frame, covered_s);
    put_accuracy(out, tally);
    put_cost(out, "charge", "money", tally->plain.cost, &job_frame->setting);
    usage_tally_put_efficiency(out, tally, &job_frame->setting);
}
