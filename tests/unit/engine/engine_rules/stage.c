#include "stage.h"

#include "formats/policy_file.h"

#include <inttypes.h>

static struct policy *load(const char *text)
{
    g_autofree char *in_utc =
        g_strconcat(g_str_has_prefix(text, "timezone") ? "" : "timezone: UTC\n", text, NULL);
    g_autoptr(GError) error = NULL;
    struct policy *policy = policy_from_text(in_utc, &(struct policy_setting){0}, &error);
    if (!policy)
        fail_msg("%s", error->message);
    return policy;
}

struct stage *stage_new(const char *policy)
{
    g_autoptr(Policy) loaded = load(policy);
    struct stage *stage = g_new0(struct stage, 1);
    stage->bank = bank_new();
    stage->engine = engine_new(loaded, stage->bank, 0);
    stage->log = g_string_new(NULL);
    return stage;
}

void stage_free(struct stage *stage)
{
    engine_free(stage->engine);
    bank_free(stage->bank);
    g_string_free(stage->log, TRUE);
    g_free(stage);
}

static void log_action(struct stage *stage, const struct action *action)
{
    static const char *const verbs[ACTION_CAP + 1] = {[ACTION_START] = "start",
                                                      [ACTION_STOP] = "stop",
                                                      [ACTION_END] = "end",
                                                      [ACTION_REFUSE] = "refuse",
                                                      [ACTION_INADMISSIBLE] = "strand"};
    if (!verbs[action->kind])
        return;
    g_autofree char *detail = NULL;
    if (action->kind == ACTION_START) {
        g_autofree char *nodes =
            placement_node_list(engine_policy(stage->engine), action->placement);
        detail = g_strconcat("on ", nodes, NULL);
    } else {
        bool has_state = action->kind == ACTION_STOP || action->kind == ACTION_END;
        detail = g_strdup(has_state ? job_state_name(action->state) : reason_name(action->reason));
    }
    g_string_append_printf(stage->log, "%s%s %" PRId64 " %s", stage->log->len ? "; " : "",
                           verbs[action->kind], action->job_id, detail);
}

bool try_event(struct stage *stage, struct event event, GError **error)
{
    struct action_list actions;
    event.time_s = stage->now_s;
    bool applied = engine_step(stage->engine, &event, &actions, error);
    for (size_t i = 0; i < actions.count; i++)
        log_action(stage, &actions.items[i]);
    return applied;
}

void tick(struct stage *stage)
{
    assert_true(try_event(stage, (struct event){EVENT_TICK}, NULL));
}

void apply(struct stage *stage, struct event event)
{
    g_autoptr(GError) error = NULL;
    if (!try_event(stage, event, &error))
        fail_msg("%s", error->message);
    tick(stage);
}

void submit_only(struct stage *stage, struct job_request request)
{
    request.user = request.user ? request.user : "ada";
    request.time_limit_s = request.time_limit_s ? request.time_limit_s : 100;
    struct event event = {EVENT_SUBMIT, .job_id = ++stage->last_id, .request = &request};
    assert_true(try_event(stage, event, NULL));
}

void wait_until(struct stage *stage, int64_t time_s)
{
    stage->now_s = time_s;
    tick(stage);
}

void finish_as(struct stage *stage, int64_t time_s, int64_t job_id, enum job_state outcome)
{
    stage->now_s = time_s;
    apply(stage,
          (struct event){EVENT_FINISH, .job_id = job_id, .outcome = outcome, .end_s = time_s});
}

void finish(struct stage *stage, int64_t time_s, int64_t job_id)
{
    finish_as(stage, time_s, job_id, JOB_COMPLETED);
}

void reload(struct stage *stage, const char *policy)
{
    g_autoptr(Policy) loaded = load(policy);
    apply(stage, (struct event){EVENT_POLICY, .policy = loaded});
}

void assert_decided(struct stage *stage, const char *expected)
{
    assert_string_equal(stage->log->str, expected);
    g_string_truncate(stage->log, 0);
}

struct job_view view_of(struct stage *stage, int64_t job_id)
{
    struct job_view view;
    assert_true(engine_view_job(stage->engine, job_id, &view));
    return view;
}

double usage_of(struct stage *stage, const char *account)
{
    g_autoptr(GArray) rows = engine_shares(stage->engine);
    for (guint i = 0; i < rows->len; i++) {
        const struct share_row *row = &g_array_index(rows, struct share_row, i);
        if (!row->user && g_str_equal(row->account, account))
            return row->usage;
    }
    return 0;
}
