#include "daemon/drivers/slurm/client/orders.h"

#include "base/hostlist.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>

struct external_order *slurm_orders_add_update(GPtrArray *orders, int64_t job_id,
                                               const char *labels)
{
    struct external_order *order = slurm_orders_add(orders, job_id, "scontrol", "update", NULL);
    external_order_add_word(order, "JobId=%s", labels);
    return order;
}

char *slurm_comment_for(const struct external_job *job, const char *words)
{
    return g_strconcat(words, job->named_no_time ? GATE_NO_TIME_MARK : "",
                       job->license_choice ? GATE_CHOICE_MARK : NULL, job->license_choice, NULL);
}

void slurm_order_add_start(struct external_order *order, const struct external_job *job,
                           const char *own_licenses)
{
    external_order_add_word(order, "Licenses=%s", *own_licenses ? own_licenses : NO_LICENSES);
    external_order_add_word(order, "Priority=%" PRId64,
                            job->het_leader ? HET_START_PRIORITY : START_PRIORITY);
    g_autofree char *comment = slurm_comment_for(job, ANNOTATION_OF_START);
    external_order_add_word(order, "AdminComment=%s as read at %" PRId64, comment, job->read_s);
}

char *slurm_job_list(const struct external_job *const *jobs, size_t count)
{
    GString *list = g_string_new(NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
        do
            g_ptr_array_add(labels, g_strdup(external_job_label(jobs[end++]).text));
        while (end < count && jobs[first]->array_id &&
               jobs[end]->array_id == jobs[first]->array_id);
        if (first > 0)
            g_string_append_c(list, ',');
        hostlist_append(list, (const char *const *)labels->pdata, labels->len);
    }
    return g_string_free(list, false);
}
