/* The figures of a replay; docs/replay.md defines them. */
#pragma once

#include "engine/engine.h"
#include "formats/json.h"
#include "replay/workload.h"

typedef struct summary Summary;

/* Keeps a reference to the policy. */
struct summary *summary_new(struct policy *policy, const struct workload *workload);
void summary_free(struct summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* What a summary notes of one job. The caller keeps it, zeroed at first. */
struct summary_mark {
    struct account_totals *account; /* its last, which spares a look-up; or NULL */
    bool is_new_work;               /* its account had nothing running when it arrived */
};

/* Counts a job that the engine took. `account` may be NULL for a job that ended on arrival. */
struct summary_mark summary_admit(struct summary *summary, const struct workload_job *job,
                                  const char *account);
/* Every action of the engine goes here. For one about a job, the rest says how that job arrived. */
void summary_observe(struct summary *summary, const struct action *action,
                     const struct workload_job *record, struct summary_mark *mark);
/* Ends the count, with so many jobs left waiting. */
void summary_close(struct summary *summary, const struct bank *bank, int64_t now_s,
                   int64_t pending);

/* A new reference. */
json_t *summary_to_json(const struct summary *summary);
