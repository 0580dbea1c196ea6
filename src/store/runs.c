#include "store/runs.h"

#include "store/jobs.h"

#define THE_RUN " WHERE job_id = ? AND number = ?"

void stored_run_free(struct stored_run *run)
{
    if (run)
        g_string_chunk_free(run->texts);
    g_free(run);
}

void run_store_add(struct store *store, const struct policy *policy, const struct action *start)
{
    const struct run *run = start->run;
    g_autofree char *placement = placement_to_text(policy, start->placement);
    g_autofree char *node_list = placement_node_list(policy, start->placement);
    store_run(store,
              "INSERT INTO runs (job_id, number, start_s, time_limit_s, account, partition, qos,"
              "  shown_qos, cpus, memory_mib, gpus, nodes, billing, usage_factor, charge_factor,"
              "  payment, payer, placement, node_list, predicted_s, near_miss, predicted_length,"
              "  is_scout, generation)"
              " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
              "  (SELECT generation + 1 FROM clock))",
              SQL_INTEGER(start->job_id), SQL_INTEGER(run->number), SQL_INTEGER(run->start_s),
              SQL_INTEGER(run->time_limit_s), SQL_TEXT(run->account), SQL_TEXT(run->partition),
              SQL_TEXT(run->qos), SQL_TEXT(run->shown_qos), SQL_INTEGER(run->amounts.cpus),
              SQL_INTEGER(run->amounts.memory_mib), SQL_INTEGER(run->amounts.gpus),
              SQL_INTEGER(run->amounts.nodes), SQL_REAL(run->amounts.billing),
              SQL_REAL(run->usage_factor), SQL_REAL(run->charge_factor),
              SQL_TEXT(payment_name(run->payment)), SQL_TEXT(run->payer), SQL_TEXT(placement),
              SQL_TEXT(node_list), SQL_INTEGER(run->predicted_s), SQL_INTEGER(run->is_near_miss),
              SQL_REAL(run->predicted_length), SQL_INTEGER(run->is_scout));
}

void run_store_remove(struct store *store, struct run_id id)
{
    store_run(store, "DELETE FROM runs" THE_RUN, SQL_INTEGER(id.job_id), SQL_INTEGER(id.number));
}

int64_t run_store_generation(struct store *store, struct run_id id)
{
    return rows_take_integer(store_query(store, "SELECT generation FROM runs" THE_RUN,
                                         SQL_INTEGER(id.job_id), SQL_INTEGER(id.number)));
}

void run_store_move_starts(struct store *store, int64_t by_s)
{
    store_run(store,
              "UPDATE runs SET start_s = start_s + ?1, suspended_at_s = suspended_at_s + ?1"
              " WHERE end_s IS NULL"
              " AND job_id IN (SELECT id FROM jobs WHERE end_s IS NULL)",
              SQL_INTEGER(by_s));
}

void run_store_set_limit(struct store *store, struct run_id id, int64_t limit_s)
{
    store_run(store, "UPDATE runs SET time_limit_s = ?" THE_RUN, SQL_INTEGER(limit_s),
              SQL_INTEGER(id.job_id), SQL_INTEGER(id.number));
}

void run_store_set_suspension(struct store *store, int64_t job_id, const struct run *run)
{
    store_run(store, "UPDATE runs SET suspended_s = ?, suspended_at_s = nullif(?, 0)" THE_RUN,
              SQL_INTEGER(run->suspended_s), SQL_INTEGER(run->suspended_at_s), SQL_INTEGER(job_id),
              SQL_INTEGER(run->number));
}

void run_store_set_exit(struct store *store, struct run_id id, const struct run_end *end)
{
    store_run(store,
              "UPDATE runs SET exit_code = ?, signal = ?, peak_memory_kib = ?, cpu_time_s = ?,"
              "  detail = nullif(?, ''), system_cpu_s = ?" THE_RUN,
              SQL_INTEGER(end->exit_code), SQL_INTEGER(end->signal),
              SQL_INTEGER(end->peak_memory_kib), SQL_REAL(end->cpu_s), SQL_TEXT(end->detail),
              SQL_REAL(end->system_cpu_s), SQL_INTEGER(id.job_id), SQL_INTEGER(id.number));
}

void run_store_end(struct store *store, const struct action *end)
{
    store_run(store, "UPDATE runs SET end_s = ?, state = ?, charge = ?, money = ?" THE_RUN,
              SQL_INTEGER(end->ending.end_s), SQL_TEXT(job_state_name(end->state)),
              SQL_INTEGER(end->ending.charge), SQL_REAL(end->ending.money),
              SQL_INTEGER(end->job_id), SQL_INTEGER(end->run->number));
}

static const char *kept_text(GStringChunk *texts, const struct rows *rows, int column)
{
    const char *text = rows_text(rows, column);
    return text ? g_string_chunk_insert(texts, text) : NULL;
}

static enum payment payment_named(const char *name)
{
    for (enum payment payment = PAYMENT_PREPAID; payment <= PAYMENT_POSTPAID; payment++)
        if (g_strcmp0(payment_name(payment), name) == 0)
            return payment;
    return PAYMENT_NONE;
}

struct stored_run *run_store_get(struct store *store, struct run_id id)
{
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT start_s, time_limit_s, account, partition, qos, shown_qos, cpus, memory_mib, gpus,"
        "  nodes, billing, usage_factor, charge_factor, payment, payer, placement, node_list,"
        "  end_s, state, charge, money, exit_code, signal, peak_memory_kib, cpu_time_s, detail,"
        "  predicted_s, near_miss, system_cpu_s, step_count, suspended_s, suspended_at_s,"
        "  predicted_length, is_scout FROM runs" THE_RUN,
        SQL_INTEGER(id.job_id), SQL_INTEGER(id.number));
    if (!rows_next(rows))
        return NULL;
    GStringChunk *texts = g_string_chunk_new(256);
    struct stored_run run = {
        .run.number = id.number,
        .run.start_s = rows_integer(rows, 0),
        .run.time_limit_s = rows_integer(rows, 1),
        .run.account = kept_text(texts, rows, 2),
        .run.partition = kept_text(texts, rows, 3),
        .run.qos = kept_text(texts, rows, 4),
        .run.shown_qos = kept_text(texts, rows, 5),
        .run.amounts = amounts_in(rows, 6),
        .run.usage_factor = rows_real(rows, 11),
        .run.charge_factor = rows_real(rows, 12),
        .run.payment = payment_named(rows_text(rows, 13)),
        .run.payer = kept_text(texts, rows, 14),
        .run.predicted_s = rows_integer(rows, 26),
        .run.is_near_miss = rows_integer(rows, 27),
        .run.suspended_s = rows_integer(rows, 30),
        .run.suspended_at_s = rows_integer(rows, 31),
        .run.predicted_length = rows_real(rows, 32),
        .run.is_scout = rows_integer(rows, 33),
        .placement = kept_text(texts, rows, 15),
        .node_list = kept_text(texts, rows, 16),
        .end_s = rows_time(rows, 17),
        .state = job_state_in(rows, 18, JOB_RUNNING),
        .charge = rows_integer(rows, 19),
        .money = rows_real(rows, 20),
        .exit_code = (int32_t)rows_integer(rows, 21),
        .signal = (int32_t)rows_integer(rows, 22),
        .peak_memory_kib = rows_integer(rows, 23),
        .cpu_s = rows_real(rows, 24),
        .detail = kept_text(texts, rows, 25),
        .system_cpu_s = rows_is_null(rows, 28) ? NOT_MEASURED : rows_real(rows, 28),
        .step_count = rows_integer(rows, 29),
        .texts = texts,
    };
    return g_memdup2(&run, sizeof run);
}

struct run_totals run_store_totals(struct store *store, int64_t job_id)
{
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT count(*), total(charge), total(money), sum(near_miss) FROM runs WHERE job_id = ?",
        SQL_INTEGER(job_id));
    if (!rows_next(rows))
        return (struct run_totals){0};
    return (struct run_totals){(int32_t)rows_integer(rows, 0), rows_real(rows, 1) / MICRO_PER_UNIT,
                               rows_real(rows, 2), (int32_t)rows_integer(rows, 3)};
}

int64_t run_store_near_misses(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT count(*) FROM runs WHERE near_miss"));
}
