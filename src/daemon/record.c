#include "daemon/record.h"

#include "bank/state.h"
#include "daemon/log.h"
#include "daemon/record_json.h"
#include "store/ledger.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct recorder {
    FILE *file; /* NULL once a write has failed, as a record with a gap would mislead */
    char *policy_text;
};

struct recorder *recorder_open(const char *path, GError **error)
{
    FILE *file = fopen(path, "ae");
    if (!file) {
        (void)failure(error, "--record: cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    /* A scheduler that was killed may have left half a line. */
    if (fseek(file, 0, SEEK_END) == 0 && ftell(file) > 0)
        fputc('\n', file);
    return g_memdup2(&(struct recorder){file}, sizeof(struct recorder));
}

static bool is_recording(const struct recorder *recorder)
{
    return recorder && recorder->file;
}

void recorder_close(struct recorder *recorder)
{
    if (!recorder)
        return;
    g_clear_pointer(&recorder->file, fclose);
    g_free(recorder->policy_text);
    g_free(recorder);
}

static void write_line(struct recorder *recorder, json_t *line)
{
    json_dumpf(line, recorder->file, JSON_COMPACT);
    fputc('\n', recorder->file);
    json_decref(line);
}

void recorder_set_policy_text(struct recorder *recorder, const char *text)
{
    if (!recorder)
        return;
    g_free(recorder->policy_text);
    recorder->policy_text = g_strdup(text);
}

/* What ledger_restore gives a new bank. */
static json_t *bank_to_json(struct store *store)
{
    json_t *remainders = json_array();
    json_t *opened = json_array();
    struct posting posting;
    g_autoptr(Rows) sums =
        store_query(store, "SELECT account, book, from_s, until_s, amount FROM ledger_remainders");
    while (rows_next(sums) && ledger_posting_at(sums, 0, &posting))
        json_array_append_new(remainders, posting_to_json(&posting));
    g_autoptr(Rows) openings =
        store_query(store, "SELECT account FROM ledger_entries WHERE kind = 'opening'");
    while (rows_next(openings))
        json_array_append_new(opened, json_text(rows_text(openings, 0)));
    g_autoptr(Rows) last = store_query(store, "SELECT max(time_s) FROM ledger_entries");
    return json_pack("{so so so}", "remainders", remainders, "opened", opened, "last_entry_s",
                     json_seconds(rows_next(last) ? rows_time(last, 0) : TIME_NONE));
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

void recorder_begin(struct recorder *recorder, struct store *store, const struct policy *policy,
                    int64_t now_s)
{
    if (is_recording(recorder))
        write_line(recorder, json_pack("{sI so so}", "begin", (json_int_t)now_s, "policy",
                                       policy_to_json(policy, recorder->policy_text), "bank",
                                       bank_to_json(store)));
}

void recorder_step(struct recorder *recorder, const struct event *event, bool applied,
                   struct action_list actions)
{
    if (!is_recording(recorder))
        return;
    json_t *line = event_to_json(event, recorder->policy_text);
    json_object_set_new(line, "applied", json_boolean(applied));
    json_object_set_new(line, "actions", actions_to_json(actions));
    write_line(recorder, line);
}

void recorder_end_restore(struct recorder *recorder)
{
    if (is_recording(recorder))
        write_line(recorder, json_pack("{sb}", "restored", true));
}

void recorder_flush(struct recorder *recorder)
{
    if (!is_recording(recorder) || (fflush(recorder->file) == 0 && !ferror(recorder->file)))
        return;
    log_line("the record ends here, as it cannot be written: %s", g_strerror(errno));
    g_clear_pointer(&recorder->file, fclose);
}

struct replay {
    struct bank *bank;
    struct engine *engine;
    bool is_cut_short; /* the last line was torn, which only a new engine may follow */
    struct replay_totals *totals;
};

static void end_engine(struct replay *replay)
{
    g_clear_pointer(&replay->engine, engine_free);
    g_clear_pointer(&replay->bank, bank_free);
}

static bool replay_begin(struct replay *replay, const json_t *line, GError **error)
{
    end_engine(replay);
    g_autoptr(Policy) policy = policy_from_json(json_object_get(line, "policy"), error);
    replay->bank = bank_new();
    if (!policy || !restore_bank(json_object_get(line, "bank"), replay->bank, error))
        return false;
    replay->engine = engine_new(policy, replay->bank, json_seconds_at(line, "begin", 0));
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
    replay->totals->decisions += (int64_t)actions.count;
    if (applied == json_flag_at(line, "applied") && json_equal(decided, recorded))
        return true;
    g_autofree char *then = json_to_text(recorded);
    g_autofree char *now = json_to_text(decided);
    return failure(error, "the decisions differ\nrecorded: %s\nreplayed: %s", then, now);
}

static bool replay_line(struct replay *replay, const char *text, GError **error)
{
    if (*text == '\n')
        return true;
    g_autoptr(Json) line = json_loads(text, 0, NULL);
    if (json_object_get(line, "begin"))
        return replay_begin(replay, line, error);
    if (!replay->engine || replay->is_cut_short)
        return failure(error, "expected the `begin` of a record from `mete serve --record`");
    if (!line)
        replay->is_cut_short = true;
    else if (json_flag_at(line, "restored"))
        bank_end_restore(replay->bank);
    else
        return replay_event(replay, line, error);
    return true;
}

bool record_replay(const char *path, struct replay_totals *totals, GError **error)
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
    return agrees && (totals->engines || failure(error, "%s holds no record", path));
}
