/* `bank-refund`: of a {job}, or of an array's tasks, a page at a time from {first_task} on. */
#include "base/text.h"
#include "daemon/api/bank/orders.h"
#include "daemon/api/job_ids.h"
#include "protocol/protocol.h"
#include "store/ledger.h"

#define TASKS_PER_PAGE 200

static json_t *refund_job(struct request *request, int64_t job_id, GError **error)
{
    const char *amount = json_text_at(request->arguments, "amount");
    struct job_id_text label = job_store_label(request->store, job_id);
    g_autoptr(StoredHistory) stored = ledger_job_history(request->store, job_id);
    struct bank_order order = bank_order_default(ORDER_REFUND);
    order.job_id = job_id;
    order.job_label = label.text;
    order.history = stored->history;
    order.whole = !amount;
    if (amount && !units_parse(amount, &order.amount, error))
        return NULL;
    return order_carry_out(request, &order, error);
}

/* Only the first entry has the key. A retry refunds what was due then and has been left, as when
 * the first try was cut short, and nothing that has been charged since. */
struct array_refund {
    struct bank_order order;
    int64_t keyed_id; /* 0: there is no key, or no entry yet */
    json_t *receipts;
};

/* NULL without an error where the task has nothing to refund. */
static json_t *refund_task(struct request *request, struct array_refund *refund, int64_t job_id,
                           GError **error)
{
    struct store *store = request->store;
    struct bank_order order = refund->order;
    if (refund->keyed_id && ledger_last_id_of_job(store, job_id) >= refund->keyed_id) {
        g_autofree char *terms = bank_order_terms(&order);
        return order_repeat_receipt(request,
                                    ledger_id_of_refund(store, job_id, terms, refund->keyed_id));
    }
    g_autoptr(StoredHistory) stored = ledger_job_history(store, job_id);
    if (job_history_refundable(&stored->history) == 0)
        return NULL;
    order.job_id = job_id;
    order.history = stored->history;
    order.key = refund->keyed_id ? NULL : order.key;
    json_t *receipt = order_apply(request, &order, error);
    if (order.key)
        refund->keyed_id = json_integer_at(receipt, "entry");
    return receipt;
}

/* Returns the index of the task with which the next page begins, or 0 after the last. */
static int32_t refund_page(struct request *request, struct array_refund *refund,
                           const struct job_selection *tasks, GError **error)
{
    for (guint i = 0; i < tasks->ids->len && !*error; i++) {
        g_autoptr(StoredJob) task = job_store_get(request->store, job_selection_id(tasks, i));
        if (task && i == TASKS_PER_PAGE)
            return task->task;
        json_t *receipt = task ? refund_task(request, refund, task->id, error) : NULL;
        if (!receipt)
            continue;
        json_put_text(receipt, "job_label", stored_job_label(task).text);
        json_array_append_new(refund->receipts, receipt);
    }
    return 0;
}

static json_t *refund_tasks(struct request *request, const struct job_selection *tasks,
                            GError **error)
{
    g_autoptr(Json) receipts = json_array();
    struct array_refund refund = {bank_order_default(ORDER_REFUND), .receipts = receipts};
    refund.order.tasks = order_operand(request, "job");
    refund.order.whole = true;
    if (json_text_at(request->arguments, "amount")) {
        (void)failure(error, "an amount is for one job; name one task, or leave it out to refund "
                             "all that these tasks were charged");
        return NULL;
    }
    if (!order_label(request, &refund.order, &refund.keyed_id, error))
        return NULL;
    int32_t next_task = refund_page(request, &refund, tasks, error);
    if (*error)
        return NULL;
    if (!next_task)
        return json_pack("{sO}", "refunds", receipts);
    return json_pack("{sO s{si} ss}", "refunds", receipts, PROTOCOL_MORE, "first_task", next_task,
                     PROTOCOL_JOINS, "refunds");
}

json_t *bank_refund_request(struct request *request, GError **error)
{
    const char *text = order_operand(request, "job");
    int64_t first_task = json_integer_at(request->arguments, "first_task");
    struct task_part part = {(int32_t)CLAMP(first_task, 0, INT32_MAX), .most = TASKS_PER_PAGE + 1};
    /* A number that no job has is left to the ledger, which has the last word on charges. */
    int64_t number = 0;
    bool is_number = text_to_integer(text, 1, INT64_MAX, &number, NULL);
    g_autoptr(JobSelection) selection =
        job_selection_new_part(request->store, text, part, is_number ? NULL : error);
    if (!selection)
        return is_number ? refund_job(request, number, error) : NULL;
    if (selection->array_id)
        return refund_tasks(request, selection, error);
    return refund_job(request, job_selection_id(selection, 0), error);
}
