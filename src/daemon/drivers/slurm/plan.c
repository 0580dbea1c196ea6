#include "daemon/drivers/slurm/plan.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/licenses.h"
#include "daemon/drivers/slurm/translate.h"
#include "formats/slurm/licenses.h"
#include "model/error_code.h"
#include "store/jobs.h"

#include <inttypes.h>
#include <string.h>

/* Slurm never works out a priority again once one was set, so a job that is back gets this. */
#define RETURN_PRIORITY INT64_C(3000000000)
#define JOBS_PER_ORDER 1000
#define REGATE_RETRY_S MINUTE_S

struct plan {
    struct slurm_driver *driver;
    GPtrArray *ungated; /* struct slurm_job, with no licence of their own */
    GPtrArray *doomed;  /* struct slurm_job, all for one cause */
    char *cause;
    GPtrArray *stops;
    GPtrArray *starts;
    GPtrArray *chores;
    int64_t now_us;
};

static char *list_of(const GPtrArray *jobs)
{
    return slurm_job_list((const struct slurm_job *const *)jobs->pdata, jobs->len);
}

/* The licence alone: should the job have just started, a node list would shrink it. */
static void order_gate(struct plan *plan, const char *labels, const char *own_licenses)
{
    struct slurm_order *order = slurm_orders_add_update(plan->driver->orders, 0, labels);
    slurm_order_add_word(order, "Licenses=%s%s" GATE_LICENSE, own_licenses,
                         *own_licenses ? "," : "");
    order->may_fail = true;
}

static void flush_ungated(struct plan *plan)
{
    g_autofree char *labels = list_of(plan->ungated);
    if (plan->ungated->len)
        order_gate(plan, labels, "");
    g_ptr_array_set_size(plan->ungated, 0);
}

static void gate(struct plan *plan, const struct slurm_job *seen)
{
    g_autofree char *own = slurm_licenses_read(seen->licenses, NULL, LICENSES_GATE);
    if (*own)
        order_gate(plan, slurm_job_label(seen).text, own);
    else
        g_ptr_array_add(plan->ungated, (void *)seen);
    if (plan->ungated->len == JOBS_PER_ORDER)
        flush_ungated(plan);
}

static bool has_gate(const struct slurm_job *seen)
{
    return !seen->het_leader || seen->het_leader == seen->id;
}

/* A requeue runs no script, so a run must carry the gate's licence to be stopped by it. */
static void plan_regate(struct plan *plan, struct tracked *job)
{
    const struct slurm_job *seen = job->seen;
    int64_t now_s = plan->driver->scheduler->now_s;
    if (seen->phase != SLURM_RUNS || !seen->is_batch || !has_gate(seen) ||
        slurm_job_is_gated(seen) ||
        (job->regated_s &&
         (seen->read_s <= job->regated_s || now_s < job->regated_s + REGATE_RETRY_S)))
        return;
    job->regated_s = now_s;
    gate(plan, seen);
}

static void order_cancel(GPtrArray *orders, const char *labels, const char *cause)
{
    g_autofree char *printable = text_printable(cause);
    slurm_order_add_word(slurm_orders_add_update(orders, 0, labels),
                         "AdminComment=" ANNOTATION_PREFIX "%s", printable);
    slurm_orders_add(orders, 0, "scancel", labels, NULL);
}

static void flush_doomed(struct plan *plan)
{
    g_autofree char *labels = list_of(plan->doomed);
    if (plan->doomed->len)
        order_cancel(plan->chores, labels, plan->cause);
    g_ptr_array_set_size(plan->doomed, 0);
    g_clear_pointer(&plan->cause, g_free);
}

/* Takes over `cause`. */
static void doom(struct plan *plan, struct tracked *job, char *cause)
{
    job->ordered_us = plan->now_us;
    if (g_strcmp0(plan->cause, cause) != 0 || plan->doomed->len == JOBS_PER_ORDER)
        flush_doomed(plan);
    g_free(plan->cause);
    plan->cause = cause;
    g_ptr_array_add(plan->doomed, (void *)job->seen);
}

static char *cause_of_cancellation(struct store *store, int64_t job_id)
{
    g_autoptr(StoredJob) job = job_store_get(store, job_id);
    return job && job->detail ? g_strdup_printf("cancelled (%s): %s", job->reason, job->detail)
                              : g_strdup("cancelled with `mete cancel`");
}

static bool others_are_started(const struct slurm_driver *driver, const struct slurm_job *leader)
{
    const struct slurm_jobs *listed = driver->queue_poll->jobs;
    for (unsigned i = 0; leader->het_leader && i < listed->all->len; i++) {
        const struct slurm_job *other = slurm_job_at(listed, i);
        if (other->het_leader == leader->id &&
            !engine_job_is_running(driver->scheduler->engine, other->id))
            return false;
    }
    return true;
}

static void pin(struct slurm_driver *driver, struct tracked *job, const struct job_view *view,
                struct slurm_order *order)
{
    if (!tracked_is_pinned(job)) {
        g_free(job->note.asked_nodes);
        job->note.asked_nodes = g_strdup(job->seen->required_nodes);
    }
    g_free(job->note.pinned_nodes);
    job->note.pinned_nodes =
        placement_node_list(engine_policy(driver->scheduler->engine), view->placement);
    tracked_save(driver, job);
    slurm_order_add_word(order, "ReqNodeList=%s", job->note.pinned_nodes);
    slurm_order_add_word(order, "NumNodes=%" PRId64 "-%" PRId64, view->amounts.nodes,
                         view->amounts.nodes);
    /* Slurm holds a job whose nodes lack what it prefers. */
    if (job->seen->preferred_features && job->preferring_cycle <= 0)
        slurm_order_add_word(order, "Prefer=");
}

/* Of a list, Slurm has one QOS in hand, and takes a change to that one for none. The list then
 * stays, and Slurm might run the job under any of it. So the change goes by way of another. */
static void narrow_qos(struct plan *plan, const struct slurm_job *seen, const char *chosen)
{
    g_auto(GStrv) names = g_strsplit(seen->qos, ",", -1);
    const char *const steps[] = {names[strcmp(names[0], chosen) == 0], chosen};
    g_autofree char *comment = slurm_comment_for(seen, ANNOTATION_PREFIX "starting");
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        struct slurm_order *order =
            slurm_orders_add_update(plan->starts, 0, slurm_job_label(seen).text);
        slurm_order_add_word(order, "QOS=%s", steps[i]);
        slurm_order_add_word(order, "AdminComment=%s", comment);
        order->is_sequel = i > 0;
    }
}

static void start(struct plan *plan, struct tracked *job)
{
    struct slurm_driver *driver = plan->driver;
    const struct slurm_job *seen = job->seen;
    struct job_view view;
    tracked_view(driver, job, &view);
    if (view.progress.stop_as != JOB_PENDING || !others_are_started(driver, seen))
        return;
    if (seen->qos && strchr(seen->qos, ','))
        narrow_qos(plan, seen, view.request->qos ? view.request->qos : "normal");
    g_autofree char *own = slurm_licenses_read(licenses_of(job, seen), NULL, LICENSES_GATE);
    struct slurm_order *order =
        slurm_orders_add_update(plan->starts, seen->id, slurm_job_label(seen).text);
    slurm_order_add_start(order, seen, own);
    if (!translate_needs_slurms_choice(job, view.request))
        pin(driver, job, &view, order);
    if (!seen->het_leader && view.time_limit_s < TIME_NEVER)
        slurm_order_add_word(order, "TimeLimit=%" PRId64,
                             (view.time_limit_s + MINUTE_S - 1) / MINUTE_S);
    if (!seen->het_leader && g_strcmp0(view.partition, seen->partition) != 0 &&
        json_object_get(json_object_get(driver->sections, "partitions"), view.partition))
        slurm_order_add_word(order, "Partition=%s", view.partition);
    job->start_is_sent = true;
    job->ordered_us = plan->now_us;
    g_clear_pointer(&job->start_problem, g_free);
}

/* Takes back what a start left in a job that is at the gate again. */
static void unpin(struct plan *plan, struct tracked *job)
{
    const struct slurm_job *seen = job->seen;
    bool is_pinned =
        tracked_is_pinned(job) && g_strcmp0(seen->required_nodes, job->note.asked_nodes) != 0;
    if (!is_pinned && job->note.pinned_nodes) {
        g_clear_pointer(&job->note.pinned_nodes, g_free);
        tracked_save(plan->driver, job);
    }
    if (!is_pinned && seen->priority != START_PRIORITY)
        return;
    struct slurm_order *order =
        slurm_orders_add_update(plan->chores, 0, slurm_job_label(seen).text);
    job->ordered_us = plan->now_us;
    /* With a comment, the gate's script takes the order for mete's own. */
    g_autofree char *comment = slurm_comment_for(seen, ANNOTATION_PREFIX "waits again");
    slurm_order_add_word(order, "AdminComment=%s", comment);
    if (is_pinned)
        slurm_order_add_word(order, "ReqNodeList=%s",
                             job->note.asked_nodes ? job->note.asked_nodes : "");
    if (seen->priority == START_PRIORITY)
        slurm_order_add_word(order, "Priority=%" PRId64, RETURN_PRIORITY);
    /* Slurm makes a job that was requeued sit out two minutes. */
    if (seen->restarts > 0 && seen->eligible_s > plan->driver->scheduler->now_s &&
        seen->eligible_s <= seen->submit_s + 3 * MINUTE_S)
        slurm_order_add_word(order, "StartTime=now");
}

static void plan_waiting(struct plan *plan, struct tracked *job)
{
    struct scheduler *scheduler = plan->driver->scheduler;
    const struct slurm_job *seen = job->seen;
    struct job_progress progress;
    bool is_started = !job->note.is_confirmed && engine_job_is_running(scheduler->engine, seen->id);
    if (is_started && job->start_is_sent)
        return;
    if (has_gate(seen) && !slurm_job_is_gated(seen)) {
        job->ordered_us = plan->now_us;
        gate(plan, seen);
    } else if (has_gate(seen) && is_started && driver_may_start(&plan->driver->base)) {
        start(plan, job);
    } else if (!is_started) {
        unpin(plan, job);
    }

    if (!engine_job_progress(scheduler->engine, seen->id, &progress))
        doom(plan, job, cause_of_cancellation(scheduler->store, seen->id));
    else if (job->note.refusal && job->refusal_is_final)
        doom(plan, job,
             g_strdup_printf("refused (%s): %s", reason_name(job->note.refusal_reason),
                             job->note.refusal));
}

static void plan_stop(struct plan *plan, struct tracked *job)
{
    struct job_view view;
    if (!job->stop_s || !job->note.is_confirmed || job->seen->restarts != job->note.restarts ||
        !tracked_view(plan->driver, job, &view))
        return;
    struct job_id_text label = slurm_job_label(job->seen);
    bool is_evicted = view.progress.stop_as == JOB_PREEMPTED;
    if (is_evicted && job->seen->phase == SLURM_RUNS &&
        job->stop_by_s > plan->driver->scheduler->now_s) {
        if (!job->has_had_warning)
            slurm_orders_add(plan->stops, 0, "scancel", "--full", "--signal=TERM", label.text,
                             NULL);
        job->has_had_warning = true;
        return;
    }
    job->stop_orders++;
    job->ordered_us = plan->now_us;
    if (view.returns)
        slurm_orders_add(plan->stops, 0, "scontrol", "requeue", label.text, NULL);
    else
        order_cancel(plan->stops, label.text,
                     is_evicted ? "preempted" : "cancelled with `mete cancel`");
}

void plan_orders(struct slurm_driver *driver)
{
    g_autoptr(GPtrArray) ungated = g_ptr_array_new();
    g_autoptr(GPtrArray) doomed = g_ptr_array_new();
    struct plan plan = {driver,
                        ungated,
                        doomed,
                        NULL,
                        slurm_orders_new(),
                        slurm_orders_new(),
                        slurm_orders_new(),
                        g_get_monotonic_time()};
    const struct slurm_jobs *listed = driver->queue_poll->jobs;
    for (unsigned i = 0; i < listed->all->len; i++) {
        struct tracked *job = tracked_find(driver, slurm_job_at(listed, i)->id);
        if (!job || !job->seen || job->is_settled || tracked_is_outdated(job))
            continue;
        if (job->seen->phase == SLURM_WAITS) {
            plan_waiting(&plan, job);
        } else if (job->seen->phase == SLURM_RUNS || job->seen->phase == SLURM_HAS_ENDED) {
            plan_regate(&plan, job);
            plan_stop(&plan, job);
        }
    }
    flush_ungated(&plan);
    flush_doomed(&plan);
    g_ptr_array_extend_and_steal(driver->orders, plan.stops);
    g_ptr_array_extend_and_steal(driver->orders, plan.starts);
    g_ptr_array_extend_and_steal(driver->orders, plan.chores);
}

void plan_take_outcomes(struct slurm_driver *driver, const GPtrArray *orders)
{
    for (unsigned i = 0; i < orders->len; i++) {
        const struct slurm_order *order = orders->pdata[i];
        struct tracked *job = tracked_find(driver, order->job_id);
        if (!job) {
            driver_complain(driver, order->may_fail ? NULL : order->error);
        } else if (!order->was_run) {
            job->start_is_sent = false;
        } else if (error_is(order->error, CODE_TRY_AGAIN)) {
            /* It keeps its nodes, and is started after the next reading if nothing has changed. */
            job->start_is_sent = false;
            job->start_awaited_s = MAX(job->start_awaited_s, 1);
        } else if (order->error) {
            g_free(job->start_problem);
            job->start_problem = g_strdup(order->error->message);
        }
    }
}
