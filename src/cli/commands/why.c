#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"

#include <string.h>

extern const struct command command_why;

static void print_estimate(const json_t *answer)
{
    g_autoptr(GTimeZone) zone = zone_field(answer);
    int64_t start_s = json_seconds_at(answer, "estimated_start", TIME_NONE);
    if (start_s == TIME_NONE)
        print_line("  There is no estimate of its start.");
    else
        print_line("  Estimated start: %s (in %s), if nothing new arrives.",
                   instant_format(start_s, zone).text,
                   duration_format_brief(MAX(0, start_s - json_integer_at(answer, "now"))).text);
}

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
        print_estimate(answer);
    const json_t *advice = json_object_get(answer, "advice");
    for (size_t i = 0; i < json_array_size(advice); i++)
        print_line("  Advice: %s", json_string_value(json_array_get(advice, i)));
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
