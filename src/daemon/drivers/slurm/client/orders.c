#include "daemon/drivers/slurm/client/orders.h"

#include "base/hostlist.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>

static void order_free(void *data)
{
    struct slurm_order *order = data;
    g_ptr_array_unref(order->arguments);
    g_clear_error(&order->error);
    g_free(order);
}

GPtrArray *slurm_orders_new(void)
{
    return g_ptr_array_new_with_free_func(order_free);
}

struct slurm_order *slurm_orders_add(GPtrArray *orders, int64_t job_id, ...)
{
    struct slurm_order *order = g_new(struct slurm_order, 1);
    *order = (struct slurm_order){job_id, g_ptr_array_new_with_free_func(g_free)};
    va_list words;
    va_start(words, job_id);
    for (const char *word = NULL; (word = va_arg(words, const char *));)
        g_ptr_array_add(order->arguments, g_strdup(word));
    va_end(words);
    g_ptr_array_add(orders, order);
    return order;
}

struct slurm_order *slurm_orders_add_update(GPtrArray *orders, int64_t job_id, const char *labels)
{
    struct slurm_order *order = slurm_orders_add(orders, job_id, "scontrol", "update", NULL);
    slurm_order_add_word(order, "JobId=%s", labels);
    return order;
}

void slurm_order_add_word(struct slurm_order *order, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(order->arguments, g_strdup_vprintf(format, values));
    va_end(values);
}

char *slurm_comment_for(const struct slurm_job *job, const char *words)
{
    return g_strconcat(words, job->license_choice ? GATE_CHOICE_MARK : NULL, job->license_choice,
                       NULL);
}

void slurm_order_add_start(struct slurm_order *order, const struct slurm_job *job,
                           const char *own_licenses)
{
    slurm_order_add_word(order, "Licenses=%s", *own_licenses ? own_licenses : NO_LICENSES);
    slurm_order_add_word(order, "Priority=%" PRId64, START_PRIORITY);
    g_autofree char *comment = slurm_comment_for(job, ANNOTATION_OF_START);
    slurm_order_add_word(order, "AdminComment=%s as read at %" PRId64, comment, job->read_s);
}

void slurm_orders_run(GPtrArray *orders, int64_t allowance_us)
{
    int64_t deadline_us = g_get_monotonic_time() + allowance_us;
    for (unsigned i = 0; i < orders->len; i++) {
        struct slurm_order *order = orders->pdata[i];
        if (!order->is_sequel && g_get_monotonic_time() >= deadline_us)
            return;
        g_ptr_array_add(order->arguments, NULL);
        g_free(slurm_tool_output((const char *const *)order->arguments->pdata, &order->error));
        order->was_run = true;
    }
}

char *slurm_job_list(const struct slurm_job *const *jobs, size_t count)
{
    GString *list = g_string_new(NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
        do
            g_ptr_array_add(labels, g_strdup(slurm_job_label(jobs[end++]).text));
        while (end < count && jobs[first]->array_id &&
               jobs[end]->array_id == jobs[first]->array_id);
        if (first > 0)
            g_string_append_c(list, ',');
        hostlist_append(list, (const char *const *)labels->pdata, labels->len);
    }
    return g_string_free(list, false);
}
