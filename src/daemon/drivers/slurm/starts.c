#include "daemon/drivers/slurm/starts.h"

#include "base/hostlist.h"
#include "base/whole.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/licenses.h"
#include "daemon/drivers/slurm/size.h"
#include "daemon/drivers/slurm/translate.h"
#include "daemon/external/state/pace.h"
#include "formats/slurm/licenses.h"

#include <inttypes.h>
#include <string.h>

/* Slurm does not by itself work out a priority that was once set, so a job that is back gets this.
 */
#define RETURN_PRIORITY INT64_C(3000000000)
#define JOBS_PER_ORDER 1000
#define REGATE_RETRY_S MINUTE_S
/* By this comment, a hold is known for mete's own. */
#define HANDING_BACK ANNOTATION_PREFIX "being handed back to Slurm"

struct upkeep {
    struct external_driver *driver;
    GPtrArray *ungated; /* struct external_job, with no licence of their own */
    GPtrArray *chores;
    int64_t now_us;
};

static char *list_of(const GPtrArray *jobs)
{
    return slurm_job_list((const struct external_job *const *)jobs->pdata, jobs->len);
}

/* The licence alone: should the job have just started, a node list would shrink it. */
static void order_gate(struct upkeep *upkeep, const char *labels, const char *own_licenses)
{
    struct external_order *order = slurm_orders_add_update(upkeep->driver->orders, 0, labels);
    external_order_add_word(order, "Licenses=%s%s" GATE_LICENSE, own_licenses,
                            *own_licenses ? "," : "");
    order->may_fail = true;
}

static void flush_ungated(struct upkeep *upkeep)
{
    g_autofree char *labels = list_of(upkeep->ungated);
    if (upkeep->ungated->len)
        order_gate(upkeep, labels, "");
    g_ptr_array_set_size(upkeep->ungated, 0);
}

static void gate(struct upkeep *upkeep, const struct external_job *seen)
{
    g_autofree char *own = slurm_licenses_read(seen->licenses, NULL, LICENSES_GATE);
    if (*own)
        order_gate(upkeep, external_job_label(seen).text, own);
    else
        g_ptr_array_add(upkeep->ungated, (void *)seen);
    if (upkeep->ungated->len == JOBS_PER_ORDER)
        flush_ungated(upkeep);
}

static bool has_gate(const struct external_job *seen)
{
    return !seen->het_leader || seen->het_leader == seen->id;
}

/* A requeue runs no script, so a run must carry the gate's licence to be stopped by it. */
static void regate(struct upkeep *upkeep, struct tracked *job)
{
    const struct external_job *seen = job->seen;
    int64_t now_s = upkeep->driver->scheduler->now_s;
    if (seen->phase != PHASE_RUNS || !seen->is_batch || !has_gate(seen) ||
        external_job_is_gated(seen) ||
        (job->regated_s &&
         (seen->read_s <= job->regated_s || now_s < job->regated_s + REGATE_RETRY_S)))
        return;
    job->regated_s = now_s;
    upkeep->driver->pace.regated_us = upkeep->now_us;
    gate(upkeep, seen);
}

static bool others_are_started(const struct external_driver *driver,
                               const struct external_job *leader)
{
    const struct external_jobs *listed = driver->queue_poll->jobs;
    for (unsigned i = 0; leader->het_leader && i < listed->all->len; i++) {
        const struct external_job *other = external_job_at(listed, i);
        if (other->het_leader == leader->id &&
            !engine_job_is_running(driver->scheduler->engine, other->id))
            return false;
    }
    return true;
}

/* Takes over `setting`. The first for each key stands, as a job may be started again before it has
 * got them back. */
static void keep_setting(struct external_driver *driver, struct tracked *job, char *setting)
{
    g_autofree char *taken = setting;
    g_autofree char *key = g_strndup(taken, strcspn(taken, "=") + 1);
    char *kept = job->note.asked_settings;
    if (kept && strstr(kept, key))
        return;
    job->note.asked_settings = g_strjoin(" ", taken, kept, NULL);
    g_free(kept);
    tracked_save(driver, job);
}

static void require_nodes(struct external_driver *driver, struct tracked *job, const char *nodes,
                          struct external_order *order)
{
    if (!tracked_is_pinned(job)) {
        g_free(job->note.asked_nodes);
        job->note.asked_nodes = g_strdup(job->seen->required_nodes);
    }
    g_free(job->note.pinned_nodes);
    job->note.pinned_nodes = g_strdup(nodes);
    tracked_save(driver, job);
    external_order_add_word(order, "ReqNodeList=%s", nodes);
}

/* All of Slurm's but these. Free with g_free. */
static char *other_nodes(const struct external_driver *driver, const char *nodes)
{
    g_autoptr(GPtrArray) taken = hostlist_expand(nodes, NULL);
    g_autoptr(GHashTable) is_taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; taken && i < taken->len; i++)
        g_hash_table_add(is_taken, taken->pdata[i]);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    const json_t *groups = json_object_get(driver->sections, "nodes");
    for (size_t group = 0; group < json_array_size(groups); group++) {
        g_autoptr(GPtrArray) names =
            hostlist_expand(json_text_at(json_array_get(groups, group), "names"), NULL);
        for (unsigned i = 0; names && i < names->len; i++)
            if (!g_hash_table_contains(is_taken, names->pdata[i]))
                g_ptr_array_add(others, g_strdup(names->pdata[i]));
    }
    GString *list = g_string_new(NULL);
    hostlist_append(list, (const char *const *)others->pdata, others->len);
    return g_string_free(list, false);
}

/* Only backfill starts a job that a MAGNETIC reservation attracts, and that requires other nodes.
 */
static void exclude_other_nodes(struct external_driver *driver, struct tracked *job,
                                const char *nodes, struct external_order *order)
{
    const struct external_job *seen = job->seen;
    const char *asked = size_asked_nodes(job, seen);
    g_autofree char *others = other_nodes(driver, nodes);
    external_order_add_word(order, "ExcNodeList=%s", others);
    keep_setting(driver, job, g_strconcat("ExcNodeList=", seen->excluded_nodes, NULL));
    if (seen->required_nodes)
        external_order_add_word(order, "ReqNodeList=");
    if (asked)
        keep_setting(driver, job, g_strconcat("ReqNodeList=", asked, NULL));
}

static void pin(struct external_driver *driver, struct tracked *job, const struct job_view *view,
                struct external_order *order)
{
    g_autofree char *nodes =
        placement_node_list(engine_policy(driver->scheduler->engine), view->placement);
    if (job->is_attracted)
        exclude_other_nodes(driver, job, nodes, order);
    else
        require_nodes(driver, job, nodes, order);
    /* Of a range, Slurm would take the most. */
    g_autofree char *range = size_range_text(job->seen);
    g_autofree char *count =
        g_strdup_printf("%" PRId64 "-%" PRId64, view->amounts.nodes, view->amounts.nodes);
    external_order_add_word(order, "NumNodes=%s", count);
    if (strcmp(range, count) != 0)
        keep_setting(driver, job, g_strconcat("NumNodes=", range, NULL));
    /* Slurm holds a job whose nodes lack what it prefers. */
    if (job->seen->preferred_features && job->preferring_cycle <= 0)
        external_order_add_word(order, "Prefer=");
}

/* Of a list, Slurm has one QOS in hand, and takes a change to that one for none. The list then
 * stays, and Slurm might run the job under any of it. So the change goes by way of another. */
static void narrow_qos(GPtrArray *orders, const struct external_job *seen, const char *chosen)
{
    g_auto(GStrv) names = g_strsplit(seen->qos, ",", -1);
    const char *const steps[] = {names[strcmp(names[0], chosen) == 0], chosen};
    g_autofree char *comment = slurm_comment_for(seen, ANNOTATION_PREFIX "starting");
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        struct external_order *order =
            slurm_orders_add_update(orders, 0, external_job_label(seen).text);
        external_order_add_word(order, "QOS=%s", steps[i]);
        external_order_add_word(order, "AdminComment=%s", comment);
        order->is_sequel = i > 0;
    }
}

bool starts_order(struct external_driver *driver, GPtrArray *orders, struct tracked *job,
                  const struct job_view *view)
{
    const struct external_job *seen = job->seen;
    if (!has_gate(seen) || !others_are_started(driver, seen))
        return false;
    if (seen->qos && strchr(seen->qos, ','))
        narrow_qos(orders, seen, view->request.qos ? view->request.qos : "normal");
    g_autofree char *own = slurm_licenses_read(licenses_of(job, seen), NULL, LICENSES_GATE);
    struct external_order *order =
        slurm_orders_add_update(orders, seen->id, external_job_label(seen).text);
    slurm_order_add_start(order, seen, own);
    if (!translate_needs_slurms_choice(job, view))
        pin(driver, job, view, order);
    int64_t limit_s = job->full_limit_s ? job->full_limit_s : view->time_limit_s;
    if (!seen->het_leader && limit_s < TIME_NEVER)
        external_order_add_word(order, "TimeLimit=%" PRId64, divide_up(limit_s, MINUTE_S));
    if (!seen->het_leader && g_strcmp0(view->partition, seen->partition) != 0 &&
        json_object_get(json_object_get(driver->sections, "partitions"), view->partition)) {
        external_order_add_word(order, "Partition=%s", view->partition);
        keep_setting(driver, job, g_strconcat("Partition=", seen->partition, NULL));
    }
    return true;
}

static bool has_start_priority(const struct external_job *seen)
{
    return seen->priority == START_PRIORITY || seen->priority == HET_START_PRIORITY ||
           seen->priority == FORMER_START_PRIORITY;
}

static bool is_being_handed_back(const struct external_job *seen)
{
    return seen->admin_comment && g_str_has_prefix(seen->admin_comment, HANDING_BACK);
}

/* With a comment, the gate's script takes the order for mete's own. */
static struct external_order *order_with_comment(struct upkeep *upkeep, struct tracked *job,
                                                 const char *words)
{
    struct external_order *order =
        slurm_orders_add_update(upkeep->chores, 0, external_job_label(job->seen).text);
    g_autofree char *comment = slurm_comment_for(job->seen, words);
    external_order_add_word(order, "AdminComment=%s", comment);
    job->ordered_us = upkeep->now_us;
    return order;
}

static struct external_order *order_return(struct upkeep *upkeep, struct tracked *job)
{
    return order_with_comment(upkeep, job,
                              is_being_handed_back(job->seen) ? HANDING_BACK
                                                              : ANNOTATION_PREFIX "waits again");
}

/* An order for each, as Slurm may no longer take one of them. */
static void restore_settings(struct upkeep *upkeep, struct tracked *job, bool follows_order)
{
    g_auto(GStrv) settings =
        g_strsplit(job->note.asked_settings ? job->note.asked_settings : "", " ", -1);
    for (char **setting = settings; *setting; setting++) {
        struct external_order *order = order_return(upkeep, job);
        external_order_add_word(order, "%s", *setting);
        order->may_fail = true;
        order->is_sequel = setting != settings || follows_order;
    }
}

/* Takes back the node list and the priority. */
static void order_unpin(struct upkeep *upkeep, struct tracked *job, bool is_pinned)
{
    const struct external_job *seen = job->seen;
    struct external_order *order = order_return(upkeep, job);
    if (is_pinned)
        external_order_add_word(order, "ReqNodeList=%s",
                                job->note.asked_nodes ? job->note.asked_nodes : "");
    if (has_start_priority(seen))
        external_order_add_word(order, "Priority=%" PRId64, RETURN_PRIORITY);
    /* Slurm makes a job that was requeued sit out two minutes. */
    if (upkeep->driver->mode == MODE_CONTROL && seen->restarts > 0 &&
        seen->eligible_s > upkeep->driver->scheduler->now_s &&
        seen->eligible_s <= seen->submit_s + 3 * MINUTE_S)
        external_order_add_word(order, "StartTime=now");
}

static bool has_other_nodes_than_asked(const struct tracked *job)
{
    return tracked_is_pinned(job) &&
           g_strcmp0(job->seen->required_nodes, job->note.asked_nodes) != 0;
}

/* Takes back what a start left in a job that waits again. The note is kept until that is seen. */
static void unpin(struct upkeep *upkeep, struct tracked *job)
{
    const struct external_job *seen = job->seen;
    struct external_note *note = &job->note;
    bool is_pinned = has_other_nodes_than_asked(job);
    if (is_pinned || has_start_priority(seen)) {
        order_unpin(upkeep, job, is_pinned);
        restore_settings(upkeep, job, true);
    } else if (note->pinned_nodes || note->asked_settings) {
        /* A hold has taken the place of the start's priority. */
        bool was_started = seen->restarts > 0 || is_being_handed_back(seen);
        if (!note->pinned_nodes && was_started)
            restore_settings(upkeep, job, false);
        g_clear_pointer(&note->pinned_nodes, g_free);
        g_clear_pointer(&note->asked_settings, g_free);
        tracked_save(upkeep->driver, job);
    }
}

static void keep_waiting(struct upkeep *upkeep, struct tracked *job)
{
    bool is_started = !job->note.is_confirmed &&
                      engine_job_is_running(upkeep->driver->scheduler->engine, job->seen->id);
    if (is_started && job->start_is_sent)
        return;
    if (has_gate(job->seen) && !external_job_is_gated(job->seen)) {
        job->ordered_us = upkeep->now_us;
        gate(upkeep, job->seen);
    } else if (!is_started) {
        unpin(upkeep, job);
    }
}

static void finish_handing_back(struct upkeep *upkeep, struct tracked *job)
{
    if (!job->seen->hold) {
        order_with_comment(upkeep, job, ANNOTATION_PREFIX "handed back to Slurm");
        return;
    }
    if (job->seen->phase == PHASE_WAITS)
        unpin(upkeep, job);
    bool follows_order = job->ordered_us == upkeep->now_us;
    slurm_orders_add(upkeep->chores, 0, "scontrol", "release", external_job_label(job->seen).text,
                     NULL)
        ->is_sequel = follows_order;
    job->ordered_us = upkeep->now_us;
}

/* A hold and its release have Slurm work out the priority again. The hold also keeps the job from
 * starting while it gets its nodes back, which would shrink it. */
static void hand_back(struct upkeep *upkeep, struct tracked *job)
{
    const struct external_job *seen = job->seen;
    bool waits = seen->phase == PHASE_WAITS;
    bool has_our_priority = (has_start_priority(seen) || seen->priority == RETURN_PRIORITY) &&
                            seen->admin_comment &&
                            g_str_has_prefix(seen->admin_comment, ANNOTATION_PREFIX);
    bool is_narrowed = waits && (has_other_nodes_than_asked(job) ||
                                 (job->note.asked_settings && !job->note.pinned_nodes));
    if (!seen->hold && (has_our_priority || is_narrowed))
        external_order_add_word(order_with_comment(upkeep, job, HANDING_BACK), "Priority=0");
    else if (waits && !has_start_priority(seen))
        unpin(upkeep, job);
}

void starts_order_upkeep(struct external_driver *driver, GPtrArray *chores, int64_t now_us)
{
    g_autoptr(GPtrArray) ungated = g_ptr_array_new();
    struct upkeep upkeep = {driver, ungated, chores, now_us};
    bool is_in_control = driver->mode == MODE_CONTROL;
    bool regates = is_in_control && pace_regating_is_due(driver, now_us);
    const struct external_jobs *listed = driver->queue_poll->jobs;
    for (unsigned i = 0; i < listed->all->len; i++) {
        struct tracked *job = tracked_find(driver, external_job_at(listed, i)->id);
        if (!job || !job->seen || job->is_settled || tracked_is_outdated(job))
            continue;
        if (job->seen->phase != PHASE_WAITS && job->seen->phase != PHASE_RUNS)
            continue;
        if (is_being_handed_back(job->seen))
            finish_handing_back(&upkeep, job);
        else if (!is_in_control)
            hand_back(&upkeep, job);
        else if (job->seen->phase == PHASE_WAITS)
            keep_waiting(&upkeep, job);
        else if (regates)
            regate(&upkeep, job);
    }
    flush_ungated(&upkeep);
}
