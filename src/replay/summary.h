/* The figures of a replay; docs/replay.md defines them. */
#pragma once

#include "engine/engine.h"
#include "formats/json.h"
#include "replay/window.h"

typedef struct summary Summary;

/* Keeps a reference to the policy. Figures of the whole cluster keep to `time`. */
struct summary *summary_new(struct policy *policy, const struct workload *workload,
                            struct span time);
void summary_free(struct summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* What a summary notes of one job. The caller keeps it, and sets only `is_judged`. */
struct summary_mark {
    struct account_totals *account; /* its last, which spares a look-up; or NULL */
    bool is_new_work;               /* its account had nothing running when it arrived */
    bool is_judged;                 /* else it counts only as what the judged ones meet */
};

/* Counts a job that the engine took. `account` may be NULL for a job that ended on arrival. */
void summary_admit(struct summary *summary, const struct workload_job *job,
                   struct summary_mark *mark, const char *account);
/* Every action of the engine goes here. For one about a job, the rest says how that job arrived. */
void summary_observe(struct summary *summary, const struct action *action,
                     const struct workload_job *record, struct summary_mark *mark);
/* Ends the count, with so many jobs left waiting. */
void summary_close(struct summary *summary, const struct bank *bank, int64_t now_s,
                   int64_t pending);

/* A new reference. */
json_t *summary_to_json(const struct summary *summary);
