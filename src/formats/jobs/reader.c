#include "base/text.h"
#include "formats/jobs/columns.h"
#include "formats/jobs/format.h"
#include "formats/jobs/pieces.h"

#include <inttypes.h>
#include <string.h>

static const struct job_format *const formats[] = {
    &sacct_json_format,  &pbs_format, &jobcomp_format, &lsf_format,
    &grid_engine_format, &swf_format, &table_format};

struct job_reader {
    name_list paths; /* those not yet opened */
    struct job_file_options options;
    GTimeZone *fallback_zone;
    struct job_file_facts facts;

    struct run_filter *filter;
    struct pieces *pieces;
    bool has_several_files;

    struct job_file file;

    const struct job_format *format; /* NULL between files */
    void *state;
    char numbered_id[24];
};

static bool check_options(const struct job_file_options *options, GError **error)
{
    if (options->date_order && !text_list_has("dmy,mdy", options->date_order))
        return usage_failure(error, "--date-order: `%s` is neither dmy nor mdy",
                             options->date_order);
    if (options->decimal_mark && !text_list_has("point,comma", options->decimal_mark))
        return usage_failure(error, "--decimal-mark: `%s` is neither point nor comma",
                             options->decimal_mark);
    for (name_list mapping = options->mappings; mapping && *mapping; mapping++) {
        if (!strchr(*mapping, '='))
            return usage_failure(error, "--column: `%s` is not OURS=THEIRS, as in cpus=Cores",
                                 *mapping);
        g_autofree char *ours = g_strndup(*mapping, strcspn(*mapping, "="));
        const struct column *column = heading_find(ours).column;
        const char *nearest = column_nearest(ours);
        if (!column || !column->read)
            return usage_failure(error, "--column: `%s` is not one of mete's columns, such as `%s`",
                                 ours, nearest ? nearest : "runtime");
    }
    return true;
}

struct job_reader *job_reader_new(name_list paths, const struct job_file_options *options,
                                  GError **error)
{
    if (!check_options(options, error))
        return NULL;
    g_autoptr(JobReader) reader = g_new0(struct job_reader, 1);
    reader->filter = run_filter_new();
    reader->pieces = pieces_new();
    reader->has_several_files = paths[0] && paths[1];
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
    run_filter_free(reader->filter);
    pieces_free(reader->pieces);
    g_clear_pointer(&reader->facts.zone, g_time_zone_unref);
    g_clear_pointer(&reader->fallback_zone, g_time_zone_unref);
    g_free(reader);
}

static bool open_file(struct job_reader *reader, const char *path, GError **error)
{
    reader->file = (struct job_file){.name = strcmp(path, "-") == 0 ? "standard input" : path,
                                     .options = &reader->options,
                                     .origin_s = reader->file.origin_s,
                                     .dump = reader->file.dump + 1,
                                     .rows_with_losses = reader->file.rows_with_losses,
                                     .lines = lines_open(path, error)};

    if (!reader->file.lines)
        return false;
    g_auto(GStrv) head = lines_peek(reader->file.lines);
    if (!head[0])
        return failure(error, "the file is empty, or is not text");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        reader->state = formats[i]->recognise(&reader->options, head);
        if (reader->state) {
            reader->format = formats[i];
            return true;
        }
    }
    return failure(error,
                   "this is none of the formats that mete knows: " KNOWN_FORMATS
                   "; give --columns if it has no header, or --column OURS=THEIRS for other names");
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
    if (!*reader->paths && reader->file.rows_with_losses > REPORTS_MAX)
        reader->options.warn("%" PRId64
                             " more rows were kept without a cell that could not be read",
                             reader->file.rows_with_losses - REPORTS_MAX);
    if (!*reader->paths && facts->duplicates)
        reader->options.warn(
            "rows that repeat a run's id and times, and are not counted again: %" PRId64,
            facts->duplicates);
    if (!*reader->paths && run_filter_twins(reader->filter))
        reader->options.warn(
            "rows with the id and times of another, which count as tasks of an array: %" PRId64
            "; if they are copies, give --column raw_id=ID with the heading of the ids",
            run_filter_twins(reader->filter));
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

/* An id that sacct cut short may be that of many jobs. */
static bool is_cut_short(const char *id)
{
    return *id && id[strlen(id) - 1] == '+';
}

/* False if the record is not to be given out now. */
static bool admit(struct job_reader *reader, struct job_record *record)
{
    if (!record->request.user)
        record->request.user = UNKNOWN_USER;
    job_record_complete(record);
    if (record->id && record->raw_id && is_cut_short(record->id))
        record->id = record->raw_id;
    if (!record->id) {
        g_snprintf(reader->numbered_id, sizeof reader->numbered_id, "%" PRId64,
                   reader->facts.records + reader->facts.malformed + 1);
        record->id = reader->numbered_id;
        return true;
    }
    if ((record->from_swf && reader->file.dump == 1 && !*reader->paths) || is_cut_short(record->id))
        return true;
    struct row_origin origin = {reader->file.name, reader->file.row_line, reader->file.dump,
                                reader->file.ids_are_unique};
    if (reader->file.may_have_pieces &&
        may_be_piece(record, job_file_zone(&reader->file), reader->has_several_files)) {
        reader->facts.duplicates += !pieces_add(reader->pieces, record, &origin);
        return false;
    }
    enum verdict verdict = run_filter_offer(reader->filter, record, &origin);
    reader->facts.duplicates += verdict == RUN_IS_REPEATED;
    return verdict == RUN_IS_NEW;
}

static bool count_record(struct job_reader *reader, const struct job_record *record)
{
    reader->facts.records++;
    reader->facts.unfinished += job_record_unfinished(record);
    reader->facts.fields |= job_record_fields(record);
    reader->facts.fields |= record->state != JOB_COMPLETED ? FIELD_STATE : 0;
    return true;
}

static bool next_joined(struct job_reader *reader, struct job_record *record,
                        struct row_origin *origin)
{
    while (pieces_take(reader->pieces, record, origin)) {
        /* A dump that ends while a job waits shows a run of no length there. */
        if (record->runtime_s <= 0 && run_filter_knows_job(reader->filter, record))
            continue;
        enum verdict verdict = run_filter_offer(reader->filter, record, origin);
        reader->facts.duplicates += verdict == RUN_IS_REPEATED;
        if (verdict == RUN_IS_NEW)
            return true;
    }
    return false;
}

static bool next_held_back(struct job_reader *reader, struct job_record *record)
{
    struct row_origin origin;
    if (!next_joined(reader, record, &origin) &&
        !run_filter_take_held(reader->filter, record, &origin))
        return false;
    reader->file.name = origin.file_name;
    reader->file.row_line = origin.line;
    return count_record(reader, record);
}

bool job_reader_next(struct job_reader *reader, struct job_record *record, GError **error)
{
    while (reader->format || *reader->paths) {
        if (!reader->format && !open_file(reader, *reader->paths++, error))
            return fail_here(&reader->file, error);
        g_autoptr(GError) cause = NULL;
        switch (reader->format->read(reader->state, &reader->file, record, &cause)) {
        case ROW_RECORD:
            if (admit(reader, record))
                return count_record(reader, record);
            break;
        case ROW_NOTHING:
        case ROW_STEP:
            break;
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
    return next_held_back(reader, record);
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

bool head_has_line(char **head, const char *pattern)
{
    const int lines_tried = 20;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (int i = 0; head[i] && i < lines_tried; i++)
        if (g_regex_match(regex, head[i], 0, NULL))
            return true;
    return false;
}

enum row job_file_next_entry(struct job_file *file, struct line *line, GError **error)
{
    file->origin_s = 0;
    file->ids_are_unique = true;
    enum row row = ROW_END;
    while ((row = job_file_next_line(file, line, error)) == ROW_RECORD) {
        file->row_line = line->number;
        if (*g_strstrip(line->text) && *line->text != '#')
            break;
    }
    return row;
}
