#include "analysis/usage_tally.h"

#include "analysis/parts.h"
#include "formats/wait_split_json.h"

#include <math.h>

#define JOULES_PER_KWH 3.6e6

static void count_job(struct usage_tally *tally, const struct row *row, int64_t checkpoint_s)
{
    tally->jobs += !row->ran_again;
    tally->runs += row->ran || row->ran_untimed;
    tally->untimed_runs += row->ran_untimed;
    tally->never_ran += !row->ran && !row->ran_untimed && !row->unfinished && !row->ran_again;
    tally->unfinished += row->unfinished;
    if (row_still_waits(row)) {
        tally->waiting++;
        tally->longest_waiting_s = MAX(tally->longest_waiting_s, row->runtime_s);
    }
    tally->near_misses += row->is_near_miss;
    tally->lost_cpu_hours += row_lost_cpu_hours(row, checkpoint_s);
    tally->class_jobs[row->accuracy]++;
}

static void add_efficiency(struct usage_tally *tally, const struct piece *piece,
                           const struct efficiency *efficiency)
{
    const struct row *row = piece->row;
    double run_s = (double)piece->run_s;
    tally->measured_runs += piece->has_end;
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
    tally->idle_charge += (double)piece->charge * efficiency_idle_fraction(efficiency, row->gpus);
    tally->saved_charge += (double)piece->charge * efficiency->saved_fraction;
    if (!isnan(efficiency->energy_j))
        tally->energy_j += efficiency->energy_j * run_s / (double)row->runtime_s;
}

void usage_tally_add(struct usage_tally *tally, const struct job_frame *job_frame,
                     const struct piece *piece)
{
    const struct row *row = piece->row;
    tally->pieces++;
    tally->run_pieces += row->ran || row->ran_untimed;
    tally->timed_pieces += row->ran;
    tally->pieces_with_cpu_s += row->ran && row->has_cpus;
    if (piece->has_end)
        count_job(tally, row, job_frame->query.checkpoint_s);
    if (piece->has_end && job_frame->splits)
        wait_split_add(&tally->causes, &job_frame->splits[row - job_frame->rows]);
    double covered_s = (double)span_length_s(span_overlap(piece->span, job_frame->covered));
    for (enum held held = 0; held < HELD_COUNT; held++) {
        tally->held[held].held_s += row_amount(row, held) * (double)piece->run_s;
        tally->held[held].covered_s += row_amount(row, held) * covered_s;
    }
    tally->charge += (double)piece->charge;
    tally->class_cpu_s[row->accuracy] += (double)piece->run_s * row->cpus;
    if (row->efficiency)
        add_efficiency(tally, piece, job_frame_efficiency(job_frame, row));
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
    json_put_figure(out, "lost_cpu_hours", judged ? tally->lost_cpu_hours : NAN);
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
        put_cost(out, "idle_charge", "idle_money", tally->idle_charge, setting);
        put_cost(out, "saved_charge", "saved_money", tally->saved_charge, setting);
    }
    if (tally->energy_j > 0)
        json_put_figure(out, "energy_kwh", tally->energy_j / JOULES_PER_KWH);
}

static void put_hours(json_t *out, const struct usage_tally *tally,
                      const struct job_frame *job_frame, int64_t covered_s)
{
    bool is_timed = !tally->run_pieces || tally->timed_pieces;
    const bool is_known[] = {!tally->run_pieces || tally->pieces_with_cpu_s,
                             is_timed && job_frame->fields & FIELD_MEMORY, is_timed};
    for (enum held held = 0; held < HELD_COUNT; held++) {
        const struct held_tally *sums = &tally->held[held];
        double offered_s = job_frame_capacity(job_frame, held) * (double)covered_s;
        json_put_figure(out, held_keys[held].hours,
                        is_known[held] ? hours_of(sums->held_s, held) : NAN);
        json_put_figure(out, held_keys[held].utilization, ratio(sums->covered_s, offered_s));
    }
}

void usage_tally_put(json_t *out, const struct usage_tally *tally,
                     const struct job_frame *job_frame, int64_t covered_s)
{
    json_put_count(out, "jobs", tally->jobs);
    json_put_count(out, "runs", tally->runs);
    json_put_count(out, "never_ran", tally->never_ran);
    json_put_count(out, "unfinished", tally->unfinished);
    json_put_count(out, "waiting", tally->waiting);
    json_put_figure(out, "longest_waiting_s",
                    tally->waiting ? (double)tally->longest_waiting_s : NAN);
    json_put_count(out, "untimed_runs", tally->untimed_runs);
    json_put_count(out, "measured_runs", tally->measured_runs);
    if (job_frame->fields & FIELD_NEAR_MISS)
        json_put_count(out, "near_misses", tally->near_misses);
    if (job_frame->splits)
        json_object_set_new(out, "causes", wait_split_to_json(&tally->causes));
    put_hours(out, tally, job_frame, covered_s);
    put_accuracy(out, tally);
    put_cost(out, "charge", "money", tally->charge, &job_frame->setting);
    usage_tally_put_efficiency(out, tally, &job_frame->setting);
}
