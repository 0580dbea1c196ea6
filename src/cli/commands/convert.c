#include "base/text.h"
#include "cli/client.h"
#include "cli/live_history.h"
#include "cli/output_file.h"
#include "formats/anonymizer.h"
#include "formats/job_csv.h"
#include "formats/swf_writer.h"

#include <string.h>

extern const struct command command_convert;

typedef struct {
    struct job_file_flags files;
    char *state;
    char *format;
    char *output;
    gboolean anonymize;
} Flags;

static void flags_clear(Flags *flags)
{
    job_file_flags_clear(&flags->files);
    g_free(flags->state);
    g_free(flags->format);
    g_free(flags->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

struct conversion {
    FILE *out;
    GString *row;                  /* begins with the header, which so waits for the first job */
    struct anonymizer *anonymizer; /* or NULL */
    struct swf_writer *swf;        /* NULL for CSV */
    struct job_file_facts live;    /* of the scheduler's history */
};

static void write_record(const struct conversion *conversion, struct job_record *record)
{
    if (conversion->anonymizer)
        anonymizer_apply(conversion->anonymizer, record);
    if (conversion->swf) {
        swf_writer_add(conversion->swf, record);
        return;
    }
    job_csv_put_full_row(conversion->row, record);
    fwrite(conversion->row->str, 1, conversion->row->len, conversion->out);
    g_string_truncate(conversion->row, 0);
}

static bool finish(const struct conversion *conversion, const struct job_file_facts *facts,
                   GError **error)
{
    if (!facts->records)
        return failure(error, "no job could be read");
    if (conversion->swf)
        swf_writer_write(conversion->swf, facts, conversion->out);
    if (conversion->swf && facts->fields & FIELD_GPUS)
        command_warn("SWF has no field for GPUs, so they are left out; CSV keeps them");
    if (facts->malformed)
        command_warn("malformed rows left out: %s",
                     number_format((double)facts->malformed, 0).text);
    return true;
}

static bool copy_files(const struct conversion *conversion, struct job_reader *reader,
                       GError **error)
{
    struct job_record record;
    while (!ferror(conversion->out) && job_reader_next(reader, &record, error))
        write_record(conversion, &record);
    return !*error && finish(conversion, job_reader_facts(reader), error);
}

static void write_live_record(void *context, const struct job_record *record,
                              const struct run_cost *cost G_GNUC_UNUSED)
{
    struct conversion *conversion = context;
    struct job_record copy = *record;
    conversion->live.records++;
    conversion->live.fields |= job_record_fields(record);
    write_record(conversion, &copy);
}

static bool copy_history(struct conversion *conversion, const char *state, GError **error)
{
    if (!live_history_facts(state, &conversion->live, error))
        return false;
    G_GNUC_UNUSED g_autoptr(GTimeZone) zone = conversion->live.zone;
    if (!live_history_read(state, write_live_record, conversion, error))
        return false;
    if (!conversion->live.records)
        return failure(error, "the scheduler has had no job yet; name a job file, or `-`");
    return finish(conversion, &conversion->live, error);
}

static bool convert(const Flags *flags, name_list paths, GError **error)
{
    const char *output = flags->output ? flags->output : "-";
    const char *implied = g_str_has_suffix(output, ".swf") ? "swf" : "csv";
    const char *format = flags->format ? flags->format : implied;
    if (!text_list_has("csv,swf", format))
        return usage_failure(error, "--to: `%s` is neither csv nor swf", format);
    if (!live_history_check_usage(paths, &flags->files, flags->state, error) ||
        !output_spares_inputs("--output", output, paths, error))
        return false;
    struct job_file_options options = job_file_options_from(&flags->files);
    g_autoptr(JobReader) reader = job_reader_new(paths, &options, error);
    g_autoptr(OutputFile) file = reader ? output_file_open(output, error) : NULL;
    if (!file)
        return false;
    g_autoptr(Anonymizer) anonymizer = flags->anonymize ? anonymizer_new() : NULL;
    g_autoptr(SwfWriter) swf = strcmp(format, "swf") == 0 ? swf_writer_new() : NULL;
    g_autoptr(GString) row = g_string_new(NULL);
    job_csv_put_full_header(row);
    struct conversion conversion = {file->stream, row, anonymizer, swf};
    bool is_copied = *paths ? copy_files(&conversion, reader, error)
                            : copy_history(&conversion, flags->state, error);
    return is_copied && output_file_commit(file, error);
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &flags.format,
         "The format to write (default: swf for a FILE.swf, else csv)", "csv|swf"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
         "Write here, not to standard output", "FILE"},
        {"anonymize", 0, 0, G_OPTION_ARG_NONE, &flags.anonymize, "Replace every name by a number",
         NULL},
        JOB_FILE_OPTIONS(&flags.files),
        STATE_OPTION(&flags.state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_convert, entries, &argc, &argv, &error))
        return command_report(error);
    return convert(&flags, (name_list)argv + 1, &error) ? 0 : command_report(error);
}

const struct command command_convert = {
    .name = "convert",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Write job files, or the scheduler's history, as one CSV or SWF",
    .example = "mete convert jobs.txt --to csv -o jobs.csv\n"
               "sacct -aDP -S 2026-01-01 -o ALL | mete convert - --to swf --anonymize",
    .run = run,
};
