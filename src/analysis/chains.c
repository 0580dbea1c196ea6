/* The chains of a history, and the work that they lose. */
#include "analysis/chain_rule.h"
#include "analysis/parts.h"

#define CHAINS_LISTED 10

struct chain {
    const struct row *first;
    int64_t last_end_s;
    int64_t jobs;
    double lost_cpu_hours;
};

static int64_t start_of_overstayer(const struct row *row)
{
    return row->selected && row->accuracy == ACCURACY_OVERSTAYER ? row->start_s : TIME_NONE;
}

static GPtrArray *find_chains(const struct job_frame *job_frame)
{
    GPtrArray *chains = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) kinds = chain_ends_new(row_likeness_hash, rows_are_alike);
    g_auto(RowOrder) order = job_frame_order(job_frame, start_of_overstayer);
    for (size_t i = 0; i < order.count; i++) {
        struct row *row = row_order_at(job_frame, &order, i);
        struct min_heap *open = chain_ends_of(kinds, row);
        struct chain *chain = chain_before(open, row->start_s);
        if (!chain) {
            chain = g_new0(struct chain, 1);
            chain->first = row;
            g_ptr_array_add(chains, chain);
        }
        chain->jobs++;
        chain->last_end_s = row_last_s(row);
        chain->lost_cpu_hours += row_lost_cpu_hours(row, job_frame->query.checkpoint_s);
        min_heap_add(open, chain->last_end_s, (int64_t)i, chain);
    }
    return chains;
}

static json_t *describe(const struct job_frame *job_frame, const struct chain *chain)
{
    json_t *out = json_object();
    json_put_text(out, "user",
                  names_text(&job_frame->names[BY_USER], chain->first->names[BY_USER]));
    json_put_text(out, "name", names_text(&job_frame->families, chain->first->family));
    json_put_count(out, "jobs", chain->jobs);
    json_put_count(out, "cpus", chain->first->cpus);
    json_put_count(out, "first", chain->first->start_s);
    json_put_count(out, "last", chain->last_end_s);
    json_put_figure(out, "lost_cpu_hours", chain->lost_cpu_hours);
    return out;
}

static int by_falling_loss(const void *a, const void *b)
{
    double first = (*(const struct chain *const *)a)->lost_cpu_hours;
    double second = (*(const struct chain *const *)b)->lost_cpu_hours;
    return (first < second) - (first > second);
}

void add_chains(const struct job_frame *job_frame, json_t *out)
{
    g_autoptr(GPtrArray) chains = find_chains(job_frame);
    g_ptr_array_sort(chains, by_falling_loss);
    json_t *listed = json_array();
    int64_t count = 0;
    double lost_cpu_hours = 0;
    for (guint i = 0; i < chains->len; i++) {
        const struct chain *chain = chains->pdata[i];
        if (chain->jobs < CHAIN_JOBS_MIN)
            continue;
        lost_cpu_hours += chain->lost_cpu_hours;
        if (count++ < CHAINS_LISTED)
            json_array_append_new(listed, describe(job_frame, chain));
    }
    json_put_count(out, "chain_count", count);
    json_put_figure(out, "chain_lost_cpu_hours", lost_cpu_hours);
    json_object_set_new(out, "chains", listed);
}
