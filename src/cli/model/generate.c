#include "replay/habits/generate.h"

#include "base/calendar.h"
#include "base/text.h"
#include "cli/model/subcommands.h"
#include "cli/output_file.h"
#include "cli/whatif/options.h"
#include "formats/job_csv.h"
#include "replay/habits/file.h"

#define DEFAULT_DAYS 28
#define MISMATCH_OF_NOTE 0.1

typedef struct {
    char *days;
    char *seed;
    char *growth;
    char *from;
    char *output;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->days);
    g_free(flags->seed);
    g_free(flags->growth);
    g_free(flags->from);
    g_free(flags->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool read_order(const Flags *flags, struct generation *order, GError **error)
{
    int32_t days = DEFAULT_DAYS;
    if (!count_from_flag("--days", flags->days, GENERATED_DAYS_MAX, &days, error) ||
        !number_from_flag("--growth", flags->growth, 0.001, GROWTH_MAX, &order->growth, error))
        return false;
    order->days = days;
    if (flags->seed &&
        !g_ascii_string_to_unsigned(flags->seed, 10, 0, UINT64_MAX, &order->seed, NULL))
        return usage_failure(error, "--seed: `%s` is not a whole number from 0", flags->seed);
    g_autoptr(GError) cause = NULL;
    return !flags->from || first_day_parse(flags->from, &order->first_day, &cause) ||
           usage_failure(error, "--from: %s", cause->message);
}

struct printer {
    FILE *stream;
    GString *row; /* begins with the header, which so waits for the first job */
};

static bool print_job(const struct job_record *record, void *context)
{
    const struct printer *printer = context;
    job_csv_put_full_row(printer->row, record);
    fwrite(printer->row->str, 1, printer->row->len, printer->stream);
    g_string_truncate(printer->row, 0);
    return !ferror(printer->stream);
}

static bool generate(const Flags *flags, const char *path, GError **error)
{
    const char *output = flags->output ? flags->output : "-";
    g_autoptr(GTimeZone) zone = flags->from ? g_time_zone_new_local() : g_time_zone_new_utc();
    g_autoptr(GString) row = g_string_new(NULL);
    job_csv_put_full_header(row);
    struct printer printer = {.row = row};
    struct generation order = {
        .zone = zone, .growth = 1, .seed = 1, .take = print_job, .context = &printer};
    if (!read_order(flags, &order, error))
        return false;
    if (!output_spares_inputs("--output", output, (const char *[]){path, NULL}, error))
        return false;
    g_autoptr(Habits) habits = habits_read(path, error);
    g_autoptr(OutputFile) file = habits ? output_file_open(output, error) : NULL;
    if (!file)
        return false;
    printer.stream = file->stream;
    struct mismatch mismatch = {0};
    if (!habits_generate(habits, &order, &mismatch, error) || !output_file_commit(file, error))
        return false;
    if (MAX(mismatch.load, mismatch.distance) > MISMATCH_OF_NOTE)
        command_warn("so few jobs cannot match the model: the load is off by %.0f%%, and the "
                     "distributions by up to %.2f; ask for more --days",
                     100 * mismatch.load, mismatch.distance);
    return true;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"days", 0, 0, G_OPTION_ARG_FILENAME, &flags.days,
         "The workload's length (default: " G_STRINGIFY(DEFAULT_DAYS) ")", "N"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &flags.seed,
         "The same seed gives the same jobs (default: 1)", "S"},
        {"growth", 0, 0, G_OPTION_ARG_FILENAME, &flags.growth,
         "So many times the model's users and work, such as 1.5", "FACTOR"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &flags.from,
         "Begin on this day, in the system's time zone (default: at second 0)", "DATE"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
         "Write here, not to standard output", "FILE"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&model_generate_command, entries, &argc, &argv, &error))
        return command_report(error);
    bool named =
        argc == 2 || usage_failure(&error, "name one model; see `mete model generate --help`");
    return named && generate(&flags, argv[1], &error) ? 0 : command_report(error);
}

const struct command model_generate_command = {
    .name = "model generate",
    .help_section = FOR_ANALYSIS,
    .operands = "MODEL",
    .summary = "Print a workload from a model, as job CSV",
    .example = "mete model generate site.model --days 90 --seed 7 > jobs.csv\n"
               "mete model generate site.model | mete simulate --feedback --cpus 512 -",
    .run = run,
};
