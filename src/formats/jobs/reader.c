#include "formats/jobs/format.h"

#include <inttypes.h>
#include <string.h>

#define REPORTS_MAX 20

static const struct job_format *const formats[] = {&swf_format, &csv_format};

struct job_reader {
    name_list paths; /* those not yet opened */
    struct job_file_options options;
    GTimeZone *fallback_zone;
    struct job_file_facts facts;

    struct job_file file;
    const struct job_format *format; /* NULL between files */
    void *state;
    char numbered_id[24];
};

struct job_reader *job_reader_new(name_list paths, const struct job_file_options *options,
                                  GError **error)
{
    g_autoptr(JobReader) reader = g_new0(struct job_reader, 1);
    reader->paths = paths;
    reader->options = *options;
    reader->facts.origin_s = TIME_NEVER;
    if (options->timezone) {
        reader->facts.zone = g_time_zone_new_identifier(options->timezone);
        if (!reader->facts.zone) {
            (void)usage_failure(error,
                                "--timezone: `%s` is not a zone, such as Europe/Paris or UTC",
                                options->timezone);
            return NULL;
        }
        reader->options.default_zone = reader->facts.zone;
    }
    if (!reader->options.default_zone)
        reader->options.default_zone = reader->fallback_zone = g_time_zone_new_local();
    return g_steal_pointer(&reader);
}

GTimeZone *job_file_zone(const struct job_file *file)
{
    return file->zone && !file->options->timezone ? file->zone : file->options->default_zone;
}

static void close_file(struct job_reader *reader)
{
    if (reader->format)
        reader->format->free(reader->state);
    reader->format = NULL;
    g_clear_pointer(&reader->file.lines, lines_close);
    g_clear_pointer(&reader->file.zone, g_time_zone_unref);
}

void job_reader_free(struct job_reader *reader)
{
    if (!reader)
        return;
    close_file(reader);
    g_clear_pointer(&reader->facts.zone, g_time_zone_unref);
    g_clear_pointer(&reader->fallback_zone, g_time_zone_unref);
    g_free(reader);
}

static bool open_file(struct job_reader *reader, const char *path, GError **error)
{
    reader->file = (struct job_file){.name = strcmp(path, "-") == 0 ? "standard input" : path,
                                     .options = &reader->options,
                                     .origin_s = reader->file.origin_s,
                                     .lines = lines_open(path, error)};
    if (!reader->file.lines)
        return false;
    g_auto(GStrv) head = lines_peek(reader->file.lines);
    if (!head[0])
        return failure(error, "the file is empty");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        reader->state = formats[i]->recognise(&reader->options, head);
        if (reader->state) {
            reader->format = formats[i];
            return true;
        }
    }
    return failure(error, "this is neither SWF nor CSV with a header such as "
                          "`submit,cpus,runtime`; for CSV without a header, give --columns");
}

static void finish_file(struct job_reader *reader)
{
    struct job_file_facts *facts = &reader->facts;
    facts->pool_cpus = MAX(facts->pool_cpus, reader->file.pool_cpus);
    facts->origin_s = MIN(facts->origin_s, reader->file.origin_s);
    if (!facts->zone)
        facts->zone = g_steal_pointer(&reader->file.zone);
    close_file(reader);
    if (!*reader->paths && facts->malformed > REPORTS_MAX)
        reader->options.warn("%" PRId64 " more malformed rows were skipped",
                             facts->malformed - REPORTS_MAX);
}

static bool fail_here(const struct job_file *file, GError **error)
{
    if (file->row_line)
        g_prefix_error(error, "%s:%" PRId64 ": ", file->name, file->row_line);
    else
        g_prefix_error(error, "%s: ", file->name);
    return false;
}

static bool report_malformed(struct job_reader *reader, const char *cause, GError **error)
{
    const struct job_file *file = &reader->file;
    if (reader->options.strict) {
        (void)failure(error, "malformed row: %s", cause);
        return fail_here(file, error);
    }
    if (++reader->facts.malformed <= REPORTS_MAX)
        reader->options.warn("%s:%" PRId64 ": skipped a malformed row: %s", file->name,
                             file->row_line, cause);
    return true;
}

bool job_reader_reject(struct job_reader *reader, const char *cause, GError **error)
{
    reader->facts.records--;
    return report_malformed(reader, cause, error);
}

static void fill_defaults(struct job_reader *reader, struct job_record *record)
{
    if (!record->user)
        record->user = UNKNOWN_USER;
    if (!record->id) {
        g_snprintf(reader->numbered_id, sizeof reader->numbered_id, "%" PRId64,
                   reader->facts.records + reader->facts.malformed);
        record->id = reader->numbered_id;
    }
}

bool job_reader_next(struct job_reader *reader, struct job_record *record, GError **error)
{
    while (reader->format || *reader->paths) {
        if (!reader->format && !open_file(reader, *reader->paths++, error))
            return fail_here(&reader->file, error);
        g_autoptr(GError) cause = NULL;
        *record = job_record_blank();
        switch (reader->format->read(reader->state, &reader->file, record, &cause)) {
        case ROW_RECORD:
            reader->facts.records++;
            fill_defaults(reader, record);
            job_record_complete(record);
            reader->facts.unfinished += job_record_unfinished(record);
            reader->facts.fields |= job_record_fields(record);
            return true;
        case ROW_MALFORMED:
            if (!report_malformed(reader, cause->message, error))
                return false;
            break;
        case ROW_FAILED:
            g_propagate_error(error, g_steal_pointer(&cause));
            return fail_here(&reader->file, error);
        case ROW_END:
            finish_file(reader);
            break;
        }
    }
    return false;
}

const struct job_file_facts *job_reader_facts(const struct job_reader *reader)
{
    return &reader->facts;
}

enum row job_file_next_line(struct job_file *file, struct line *line, GError **error)
{
    if (lines_next(file->lines, line, error))
        return ROW_RECORD;
    file->row_line = 0;
    return *error ? ROW_FAILED : ROW_END;
}
