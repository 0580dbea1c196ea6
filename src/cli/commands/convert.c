#include "base/text.h"
#include "cli/output_file.h"
#include "cli/policy_options.h"
#include "formats/anonymizer.h"
#include "formats/job_csv.h"
#include "formats/swf_writer.h"

#include <string.h>

extern const struct command command_convert;

struct conversion {
    struct job_reader *reader;
    struct anonymizer *anonymizer; /* or NULL */
    struct swf_writer *swf;        /* NULL for CSV */
};

static bool copy_records(const struct conversion *conversion, FILE *out, GError **error)
{
    const struct job_file_facts *facts = job_reader_facts(conversion->reader);
    g_autoptr(GString) row = g_string_new(NULL);
    job_csv_put_full_header(row);
    struct job_record record;
    while (!ferror(out) && job_reader_next(conversion->reader, &record, error)) {
        if (conversion->anonymizer)
            anonymizer_apply(conversion->anonymizer, &record);
        if (conversion->swf) {
            swf_writer_add(conversion->swf, &record);
            continue;
        }
        job_csv_put_full_row(row, &record);
        fwrite(row->str, 1, row->len, out);
        g_string_truncate(row, 0);
    }
    if (*error)
        return false;
    if (!facts->records)
        return failure(error, "no job could be read");
    if (conversion->swf)
        swf_writer_write(conversion->swf, facts, out);
    if (conversion->swf && facts->fields & FIELD_GPUS)
        command_warn("SWF has no field for GPUs, so they are left out; CSV keeps them");
    if (facts->malformed)
        command_warn("malformed rows left out: %s",
                     number_format((double)facts->malformed, 0).text);
    return true;
}

static bool convert(name_list paths, const struct job_file_flags *flags, const char *format,
                    const char *output, bool anonymize, GError **error)
{
    if (!*paths)
        return usage_failure(error, "name a job file, or `-`; see `mete convert --help`");
    if (!text_list_has("csv,swf", format))
        return usage_failure(error, "--to: `%s` is neither csv nor swf", format);
    if (!output_spares_inputs("--output", output, paths, error))
        return false;
    struct job_file_options options = job_file_options_from(flags);
    g_autoptr(JobReader) reader = job_reader_new(paths, &options, error);
    g_autoptr(OutputFile) file = reader ? output_file_open(output, error) : NULL;
    g_autoptr(Anonymizer) anonymizer = anonymize ? anonymizer_new() : NULL;
    g_autoptr(SwfWriter) swf = strcmp(format, "swf") == 0 ? swf_writer_new() : NULL;
    return file &&
           copy_records(&(struct conversion){reader, anonymizer, swf}, file->stream, error) &&
           output_file_commit(file, error);
}

static int run(int argc, char **argv)
{
    g_auto(JobFileFlags) flags = {0};
    g_autofree char *format = NULL;
    g_autofree char *output = NULL;
    gboolean anonymize = false;
    const GOptionEntry entries[] = {
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "The format to write (default: swf for a FILE.swf, else csv)", "csv|swf"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write here, not to standard output",
         "FILE"},
        {"anonymize", 0, 0, G_OPTION_ARG_NONE, &anonymize, "Replace every name by a number", NULL},
        JOB_FILE_OPTIONS(&flags),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_convert, entries, &argc, &argv, &error))
        return command_report(error);
    if (!format)
        format = g_strdup(output && g_str_has_suffix(output, ".swf") ? "swf" : "csv");
    return convert((name_list)argv + 1, &flags, format, output ? output : "-", anonymize, &error)
               ? 0
               : command_report(error);
}

const struct command command_convert = {
    .name = "convert",
    .help_section = FOR_ANALYSIS,
    .operands = "JOBS...",
    .summary = "Write job files as one CSV or SWF, with or without names",
    .example = "mete convert jobs.txt --to csv -o jobs.csv\n"
               "sacct -aDPX -S 2026-01-01 -o ALL | mete convert - --to swf --anonymize",
    .run = run,
};
