#include "daemon/journal/record.h"

#include "daemon/journal/record_json.h"
#include "os/log.h"
#include "store/ledger.h"

#include <errno.h>
#include <stdio.h>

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
    g_autoptr(Rows) sums = ledger_remainders(store);
    while (rows_next(sums) && ledger_posting_at(sums, 0, &posting))
        json_array_append_new(remainders, posting_to_json(&posting));
    g_autoptr(Rows) openings = ledger_opened_accounts(store);
    while (rows_next(openings))
        json_array_append_new(opened, json_text(rows_text(openings, 0)));
    return json_pack("{so so so}", "remainders", remainders, "opened", opened, "last_entry_s",
                     json_seconds(ledger_last_entry_s(store)));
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
