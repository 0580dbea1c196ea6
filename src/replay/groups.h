/* The ways in which a workload's jobs are grouped to see who wins and who loses. */
#pragma once

#include "base/names.h"
#include "replay/tally.h"

enum group_kind {
    GROUP_USER,
    GROUP_ACCOUNT,
    GROUP_QOS,
    GROUP_PARTITION,
    GROUP_SIZE,
    GROUP_KIND_COUNT,
};

/* `user` and so on. */
const char *group_kind_name(enum group_kind kind);

typedef struct groups {
    struct names names; /* sizes are in rising order, and some may have no job */
    uint32_t *of_job;
} Groups;

/* Where a record names no account, QOS or partition, the one in `applied` stands, if that is not
 * NULL. */
struct groups groups_of(const struct workload *workload, enum group_kind kind,
                        const struct outcomes *applied);
void groups_clear(struct groups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static inline struct grouping groups_view(const struct groups *groups)
{
    return (struct grouping){groups->of_job, names_count(&groups->names)};
}

/* Whether the policy may put jobs in several groups of this kind by itself. */
bool policy_divides(const struct policy *policy, enum group_kind kind);
