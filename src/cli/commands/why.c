#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/start_lines.h"

#include <string.h>

extern const struct command command_why;

static void print_answer(const json_t *answer)
{
    bool waits = strcmp(text_field(answer, "state"), "PENDING") == 0;
    if (waits)
        print_line("Job %s waits (%s).", text_field(answer, "label"), text_field(answer, "reason"));
    else
        print_line("Job %s is not waiting.", text_field(answer, "label"));
    g_auto(GStrv) lines = g_strsplit(text_field(answer, "explanation"), "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            print_line("  %s", *line);
    if (waits)
        print_start_estimate("  ", answer);
    print_advice("  ", answer);
}

static int run(int argc, char **argv)
{
    return jobs_view_command(&command_why, argc, argv, print_answer);
}

const struct command command_why = {
    .name = "why",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Say why a job waits, when it should start, and what would help",
    .example = "mete why 15",
    .run = run,
};
