#include "daemon/journal/journal_replay.h"

#include "bank/state.h"
#include "daemon/journal/journal_json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct replay {
    struct bank *bank;
    struct engine *engine;
    bool has_other_rules;
    bool is_cut_short; /* the last line was torn, which only a new engine may follow */
    struct replay_totals *totals;
};

static void end_engine(struct replay *replay)
{
    g_clear_pointer(&replay->engine, engine_free);
    g_clear_pointer(&replay->bank, bank_free);
}

static bool restore_bank(const json_t *json, struct bank *bank, GError **error)
{
    bank_begin_restore(bank, json_seconds_at(json, "last_entry_s", TIME_NONE));
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(json, "remainders"), i, item) {
        struct posting posting = posting_from_json(item);
        if (posting.account && !bank_restore_remainder(bank, &posting, error))
            return false;
    }
    json_array_foreach (json_object_get(json, "opened"), i, item)
        if (json_is_string(item))
            bank_restore_opened(bank, json_string_value(item));
    return true;
}

static bool replay_begin(struct replay *replay, const json_t *line, GError **error)
{
    end_engine(replay);
    g_autoptr(Policy) policy = policy_from_json(json_object_get(line, "policy"), error);
    replay->bank = bank_new();
    if (!policy || !restore_bank(json_object_get(line, "bank"), replay->bank, error))
        return false;
    replay->engine = engine_new(policy, replay->bank, json_seconds_at(line, "begin", 0));
    replay->has_other_rules = json_integer_at(line, "rules") != ENGINE_RULES_VERSION;
    replay->is_cut_short = false;
    replay->totals->engines++;
    return true;
}

static bool replay_event(struct replay *replay, const json_t *line, GError **error)
{
    g_autoptr(Policy) keeper = policy_new();
    struct event event;
    bool is_read = event_from_json(line, keeper, &event, error);
    G_GNUC_UNUSED g_autoptr(Policy) owned_policy = event.policy;
    if (!is_read)
        return false;
    struct action_list actions = {0};
    bool applied = engine_step(replay->engine, &event, &actions, NULL);
    g_autoptr(Json) decided = actions_to_json(actions);
    const json_t *recorded = json_object_get(line, "actions");
    replay->totals->events++;
    replay->totals->decisions += (int64_t)json_array_size(decided);
    if (applied == json_flag_at(line, "applied") && json_equal(decided, recorded))
        return true;
    g_autofree char *then = json_to_text(recorded);
    g_autofree char *now = json_to_text(decided);
    return failure(error, "the decisions differ%s\nrecorded: %s\nreplayed: %s",
                   replay->has_other_rules ? "; a version of mete with other scheduling rules "
                                             "wrote this file, so verify it with that one"
                                           : "",
                   then, now);
}

static bool replay_line(struct replay *replay, const char *text, GError **error)
{
    if (*text == '\n')
        return true;
    g_autoptr(Json) line = json_loads(text, 0, NULL);
    if (json_object_get(line, "begin"))
        return replay_begin(replay, line, error);
    if (!replay->engine || replay->is_cut_short)
        return failure(error, "expected the `begin` of a journal from `mete serve --record`");
    if (!line)
        replay->is_cut_short = true;
    else if (json_flag_at(line, "restored"))
        bank_end_restore(replay->bank);
    else
        return replay_event(replay, line, error);
    return true;
}

bool journal_replay(const char *path, struct replay_totals *totals, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return failure(error, "cannot read %s: %s", path, g_strerror(errno));
    struct replay replay = {.totals = totals};
    char *text = NULL;
    size_t capacity = 0;
    int64_t line_number = 0;
    bool agrees = true;
    for (; agrees && getline(&text, &capacity, file) > 0; line_number++)
        agrees = replay_line(&replay, text, error);
    free(text);
    fclose(file);
    end_engine(&replay);
    if (!agrees)
        g_prefix_error(error, "%s:%" PRId64 ": ", path, line_number);
    return agrees && (totals->engines || failure(error, "%s holds no journal", path));
}
