#include "cli/command.h"
#include "cli/output.h"
#include "daemon/journal/journal_replay.h"

#include <inttypes.h>

extern const struct command command_verify;

static int run(int argc, char **argv)
{
    gboolean as_json = false;
    const GOptionEntry entries[] = {JSON_OPTION(&as_json), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_verify, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc != 2) {
        command_warn("name one file that `mete serve --record` wrote");
        return ERROR_USAGE;
    }
    struct replay_totals totals = {0};
    if (!journal_replay(argv[1], &totals, &error))
        return command_report(error);
    g_autoptr(Json) json =
        json_pack("{sI sI sI}", "engines", (json_int_t)totals.engines, "events",
                  (json_int_t)totals.events, "decisions", (json_int_t)totals.decisions);
    if (as_json)
        print_json(json);
    else
        print_line("%" PRId64 " events gave the same %" PRId64 " decisions.", totals.events,
                   totals.decisions);
    return 0;
}

const struct command command_verify = {
    .name = "verify",
    .help_section = FOR_OPERATORS,
    .operands = "RECORD",
    .summary = "Replay a live record through a fresh engine, and compare the decisions",
    .example = "mete start --record events.jsonl\nmete verify events.jsonl",
    .run = run,
};
