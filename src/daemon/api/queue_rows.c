#include "daemon/api/queue_rows.h"

#include "base/text.h"
#include "daemon/core/scheduler.h"
#include "engine/explain.h"
#include "protocol/queue_rows.h"
#include "store/runs.h"

static void put_text(GString *rows, const char *text)
{
    size_t length = text ? text_printable_length(text) : 0;
    g_autofree char *escaped = text && text[length] ? text_printable(text) : NULL;
    if (text)
        g_string_append_len(rows, escaped ? escaped : text, escaped ? -1 : (gssize)length);
    g_string_append_c(rows, '\t');
}

/* By hand, as printf would take half of the row's time. No number here is negative. */
static void put_number_if(GString *rows, int64_t number, bool applies)
{
    char digits[24];
    size_t first = sizeof digits;
    digits[--first] = '\t';
    for (; applies; applies = number > 0) {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    }
    g_string_append_len(rows, digits + first, (gssize)(sizeof digits - first));
}

void queue_row_append(GString *rows, struct scheduler *scheduler, int64_t job_id)
{
    struct job_view view;
    int64_t start_s = engine_estimated_start_s(scheduler->engine, job_id);
    if (!engine_view_job(scheduler->engine, job_id, &view))
        return;
    const struct job_request *request = &view.request;
    g_autoptr(StoredRun) run =
        view.run ? run_store_get(scheduler->store, (struct run_id){job_id, view.run->number})
                 : NULL;
    put_number_if(rows, request->array_id ? request->array_id : job_id, true);
    put_number_if(rows, request->array_index, request->array_id != 0);
    put_number_if(rows, MAX(start_s - scheduler->now_s, 0),
                  !view.run && start_s > TIME_NONE && start_s < TIME_NEVER);
    put_text(rows, request->name);
    put_text(rows, request->user);
    put_text(rows, view.account);
    put_text(rows, view.partition);
    put_number_if(rows, view.amounts.cpus, true);
    put_number_if(rows, view.amounts.gpus, true);
    put_number_if(rows, view.time_limit_s, view.time_limit_s < TIME_NEVER);
    bool is_suspended =
        view.run && view.run->suspended_at_s && view.progress.stop_as == JOB_PENDING;
    put_text(rows, is_suspended
                       ? QUEUE_SUSPENDED
                       : reason_name(driver_job_reason(scheduler->driver, job_id, view.reason)));
    put_number_if(rows, view.run ? MAX(run_elapsed_s(view.run, scheduler->now_s), 0) : 0,
                  view.run != NULL);
    put_text(rows, run ? run->node_list : NULL);
    rows->str[rows->len - 1] = '\n';
}
