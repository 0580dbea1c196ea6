#include "daemon/journal/journal.h"

#include "daemon/journal/journal_json.h"
#include "os/log.h"
#include "store/ledger.h"

#include <errno.h>
#include <stdio.h>

struct journal {
    FILE *file; /* NULL once a write has failed, as a journal with a gap would mislead */
    char *policy_text;
};

struct journal *journal_open(const char *path, GError **error)
{
    FILE *file = fopen(path, "ae");
    if (!file) {
        (void)failure(error, "--record: cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    /* A scheduler that was killed may have left half a line. */
    if (fseek(file, 0, SEEK_END) == 0 && ftell(file) > 0)
        fputc('\n', file);
    return g_memdup2(&(struct journal){file}, sizeof(struct journal));
}

static bool is_recording(const struct journal *journal)
{
    return journal && journal->file;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    g_clear_pointer(&journal->file, fclose);
    g_free(journal->policy_text);
    g_free(journal);
}

static void write_line(struct journal *journal, json_t *line)
{
    json_dumpf(line, journal->file, JSON_COMPACT);
    fputc('\n', journal->file);
    json_decref(line);
}

void journal_set_policy_text(struct journal *journal, const char *text)
{
    if (!journal)
        return;
    g_free(journal->policy_text);
    journal->policy_text = g_strdup(text);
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

void journal_begin(struct journal *journal, struct store *store, const struct policy *policy,
                   int64_t now_s)
{
    if (is_recording(journal))
        write_line(journal, json_pack("{sI si so so}", "begin", (json_int_t)now_s, "rules",
                                      ENGINE_RULES_VERSION, "policy",
                                      policy_to_json(policy, journal->policy_text), "bank",
                                      bank_to_json(store)));
}

void journal_step(struct journal *journal, const struct event *event, bool applied,
                  struct action_list actions)
{
    if (!is_recording(journal))
        return;
    json_t *line = event_to_json(event, journal->policy_text);
    json_object_set_new(line, "applied", json_boolean(applied));
    json_object_set_new(line, "actions", actions_to_json(actions));
    write_line(journal, line);
}

void journal_end_restore(struct journal *journal)
{
    if (is_recording(journal))
        write_line(journal, json_pack("{sb}", "restored", true));
}

void journal_flush(struct journal *journal)
{
    if (!is_recording(journal) || (fflush(journal->file) == 0 && !ferror(journal->file)))
        return;
    log_line("the journal of --record ends here, as it cannot be written: %s", g_strerror(errno));
    g_clear_pointer(&journal->file, fclose);
}

bool journal_has_failed(const struct journal *journal)
{
    return journal && !journal->file;
}
