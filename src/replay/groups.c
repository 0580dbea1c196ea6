#include "replay/groups.h"

#include "analysis/size_classes.h"

const char *group_kind_name(enum group_kind kind)
{
    static const char *const names[] = {"user", "account", "qos", "partition", "size"};
    return names[kind];
}

static const char *name_of(const struct job_record *record, const struct outcome *applied,
                           enum group_kind kind)
{
    switch (kind) {
    case GROUP_ACCOUNT:
        return record->request.account ? record->request.account : applied->account;
    case GROUP_QOS:
        return record->request.qos ? record->request.qos : applied->qos;
    case GROUP_PARTITION:
        return record->request.partition ? record->request.partition : applied->partition;
    default:
        return record->request.user;
    }
}

struct groups groups_of(const struct workload *workload, enum group_kind kind,
                        const struct outcomes *applied)
{
    static const struct outcome nothing;
    struct groups groups = {.of_job = g_new(uint32_t, workload->records->len)};
    names_init(&groups.names);
    if (kind == GROUP_SIZE)
        size_classes_name(&groups.names);
    for (guint i = 0; i < workload->records->len; i++) {
        const struct job_record *record = workload_at(workload, i)->common;
        const struct outcome *outcome = applied ? &applied->jobs[i] : &nothing;
        groups.of_job[i] = kind == GROUP_SIZE
                               ? size_class_of(record->request.cpus)
                               : names_number(&groups.names, name_of(record, outcome, kind));
    }
    return groups;
}

void groups_clear(struct groups *groups)
{
    if (groups->names.texts)
        names_release(&groups->names);
    g_free(groups->of_job);
}

bool policy_divides(const struct policy *policy, enum group_kind kind)
{
    return (kind == GROUP_ACCOUNT && policy->account_count > 0) ||
           (kind == GROUP_QOS && policy->qos_count > 1) ||
           (kind == GROUP_PARTITION && policy->partition_count > 1);
}
