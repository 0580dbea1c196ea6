/* An engine that tests drive by hand. Every step but `submit_only` ends with a tick. */
#pragma once

#include "engine/explain.h"
#include "engine/view.h"
#include "support/check.h"

typedef struct stage {
    struct bank *bank;
    struct engine *engine;
    int64_t now_s;
    int64_t last_id;
    GString *log;
} Stage;

struct stage *stage_new(const char *policy);
void stage_free(struct stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* Unless it says otherwise, a job is Ada's, and asks for 100 s. Ids count from 1. */
#define submit(stage, ...) (submit_only(stage, (struct job_request){__VA_ARGS__}), tick(stage))
void submit_only(struct stage *stage, struct job_request request);

bool try_event(struct stage *stage, struct event event, GError **error);
void apply(struct stage *stage, struct event event);
void tick(struct stage *stage);
void wait_until(struct stage *stage, int64_t time_s);
void finish_as(struct stage *stage, int64_t time_s, int64_t job_id, enum job_state outcome);
void finish(struct stage *stage, int64_t time_s, int64_t job_id);
void reload(struct stage *stage, const char *policy);

/* Checks what has been decided since the last check: `start 1 on n1; end 1 COMPLETED`. */
void assert_decided(struct stage *stage, const char *expected);
struct job_view view_of(struct stage *stage, int64_t job_id);
double usage_of(struct stage *stage, const char *account);

int run_placement_tests(void);
int run_opening_tests(void);
int run_fairshare_tests(void);
int run_change_tests(void);
int run_preemption_tests(void);
int run_explanation_tests(void);
int run_prospect_tests(void);
int run_observed_run_tests(void);
int run_prediction_tests(void);
int run_earmark_tests(void);
int run_line_tests(void);
int run_slack_tests(void);
int run_scout_tests(void);
