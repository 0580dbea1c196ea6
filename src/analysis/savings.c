/* The jobs, and the kinds of job, for which a smaller request would have saved the most. */
#include "analysis/parts.h"
#include "analysis/usage_tally.h"

#include <math.h>

#define SAVINGS_LISTED 20

/* One run, or the runs of one user that have the same name but for numbers, and the same size. */
struct saving {
    const struct row *first;
    struct efficiency worst; /* the most that any of them needed, and the least that it saves */
    int64_t runs;
    double run_s;
    struct cost cost;
    struct saving_rank rank;
};

int saving_ranks_compare(struct saving_rank a, struct saving_rank b)
{
    if (a.charge != b.charge)
        return a.charge > b.charge ? -1 : 1;
    return (a.share < b.share) - (a.share > b.share);
}

struct saving_rank saving_rank_of(const json_t *group, const json_t *statistics)
{
    struct saving_rank rank = {json_number_at(group, "saved_charge")};
    for (enum held held = 0; held < HELD_COUNT; held++)
        rank.share += fmax(0, ratio(json_number_at(group, held_keys[held].saved_hours),
                                    json_number_at(statistics, held_keys[held].hours)));
    return rank;
}

static void put_amounts(json_t *out, const struct job_frame *job_frame, const struct row *row,
                        const struct efficiency *efficiency)
{
    json_put_text(out, "user", names_text(&job_frame->names[BY_USER], row->names[BY_USER]));
    for (enum held held = 0; held < HELD_COUNT; held++) {
        json_put_count(out, held_keys[held].amount, (int64_t)row_amount(row, held));
        if (efficiency && !isnan(efficiency->used[held]))
            json_put_count(out, held_keys[held].sufficient, (int64_t)efficiency->sufficient[held]);
    }
}

void put_request(json_t *out, const struct job_frame *job_frame, const struct row *row)
{
    put_amounts(out, job_frame, row, job_frame_efficiency(job_frame, row));
}

static double saved_s(const struct saving *saving, enum held held)
{
    return (row_amount(saving->first, held) - saving->worst.sufficient[held]) * saving->run_s;
}

static void add_run(struct saving *saving, const struct job_frame *job_frame,
                    const struct piece *piece)
{
    const struct efficiency *efficiency = job_frame_efficiency(job_frame, piece->row);
    if (saving->runs++ == 0) {
        saving->first = piece->row;
        saving->worst = *efficiency;
    }
    for (enum held held = 0; held < HELD_COUNT; held++) {
        saving->worst.used[held] = fmax(saving->worst.used[held], efficiency->used[held]);
        saving->worst.sufficient[held] =
            fmax(saving->worst.sufficient[held], efficiency->sufficient[held]);
    }
    saving->worst.saved_fraction = fmin(saving->worst.saved_fraction, efficiency->saved_fraction);
    saving->run_s += (double)piece->run_s;
    cost_add(&saving->cost, piece_cost(job_frame, piece));
}

/* Keeps the list in order, and short. `totals_s` is all that was held. */
static void offer(GArray *best, struct saving *saving, const double *totals_s)
{
    saving->rank = (struct saving_rank){saving->cost.charge * saving->worst.saved_fraction};
    for (enum held held = 0; held < HELD_COUNT; held++)
        saving->rank.share += fmax(0, ratio(saved_s(saving, held), totals_s[held]));
    guint place = best->len;
    while (place > 0 && saving_ranks_compare(
                            saving->rank, g_array_index(best, struct saving, place - 1).rank) < 0)
        place--;
    if (saving->rank.share > 0 && place < SAVINGS_LISTED) {
        g_array_insert_vals(best, place, saving, 1);
        g_array_set_size(best, MIN(best->len, SAVINGS_LISTED));
    }
}

static json_t *describe_run(const struct job_frame *job_frame, const struct saving *saving)
{
    struct usage_tally tally = {0};
    struct piece_cursor pieces = pieces_of(job_frame, saving->first, NULL);
    for (struct piece piece; pieces_next(&pieces, &piece);) {
        struct piece_use use = piece_use_of(job_frame, &piece);
        usage_tally_add(&tally, &use);
    }
    json_t *out = json_pack("{so}", "name", json_text(saving->worst.id));
    put_request(out, job_frame, saving->first);
    usage_tally_put_efficiency(out, &tally, &job_frame->setting);
    return out;
}

static json_t *describe_kind(const struct job_frame *job_frame, const struct saving *saving)
{
    json_t *out = json_object();
    json_put_text(out, "name", names_text(&job_frame->families, saving->first->family));
    json_put_count(out, "jobs", saving->runs);
    put_amounts(out, job_frame, saving->first, &saving->worst);
    for (enum held held = 0; held < HELD_COUNT; held++)
        if (!isnan(saving->worst.used[held]))
            json_put_figure(out, held_keys[held].saved_hours,
                            saved_s(saving, held) / HOUR_S / held_keys[held].unit);
    put_cost(out, "saved_charge", "saved_money",
             cost_part(saving->cost, saving->worst.saved_fraction), &job_frame->setting);
    return out;
}

static json_t *describe_all(const struct job_frame *job_frame, const GArray *best,
                            json_t *(*describe)(const struct job_frame *, const struct saving *))
{
    json_t *list = json_array();
    for (guint i = 0; i < best->len; i++)
        json_array_append_new(list, describe(job_frame, &g_array_index(best, struct saving, i)));
    return list;
}

static gboolean are_same_kind(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return rows_are_alike(a, b) && a->memory_mib == b->memory_mib && a->gpus == b->gpus;
}

static guint hash_kind(const void *data)
{
    const struct row *row = data;
    return (row_likeness_hash(row) * 31 + (guint)row->memory_mib) * 31 + (guint)row->gpus;
}

/* A run that failed at once says nothing of what its kind needs. */
static bool tells_of_kind(const struct row *row)
{
    return row->runtime_s >= TELLING_RUNTIME_S;
}

void add_savings(const struct job_frame *job_frame, json_t *out)
{
    double totals_s[HELD_COUNT];
    for (enum held held = 0; held < HELD_COUNT; held++)
        totals_s[held] = json_number_at(out, held_keys[held].hours) * HOUR_S * held_keys[held].unit;
    g_autoptr(GArray) best_runs = g_array_new(false, false, sizeof(struct saving));
    g_autoptr(GPtrArray) kinds = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) kinds_by_row = g_hash_table_new(hash_kind, are_same_kind);
    for (struct row *row = job_frame->rows; row < job_frame->rows + job_frame->count; row++) {
        if (!row->efficiency || !tells_of_kind(row))
            continue;
        struct piece_cursor pieces = pieces_of(job_frame, row, NULL);
        struct piece piece;
        if (!pieces_next(&pieces, &piece))
            continue;
        struct saving run = {0};
        add_run(&run, job_frame, &piece);
        offer(best_runs, &run, totals_s);
        struct saving *kind = g_hash_table_lookup(kinds_by_row, row);
        if (!kind) {
            g_ptr_array_add(kinds, kind = g_new0(struct saving, 1));
            g_hash_table_insert(kinds_by_row, row, kind);
        }
        add_run(kind, job_frame, &piece);
    }
    g_autoptr(GArray) best_kinds = g_array_new(false, false, sizeof(struct saving));
    for (guint i = 0; i < kinds->len; i++)
        if (((struct saving *)kinds->pdata[i])->runs >= ADVICE_JOBS_MIN)
            offer(best_kinds, kinds->pdata[i], totals_s);
    json_object_set_new(out, "wasteful_jobs", describe_all(job_frame, best_runs, describe_run));
    json_object_set_new(out, "request_advice", describe_all(job_frame, best_kinds, describe_kind));
}
