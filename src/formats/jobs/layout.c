#include "formats/jobs/layout.h"

#include "base/text.h"

#include <string.h>

#define COLUMNS_MAX 1000

struct heading layout_find_heading(const struct job_file_options *options, const char *text)
{
    for (name_list mapping = options->mappings; mapping && *mapping; mapping++) {
        const char *theirs = strchr(*mapping, '=') + 1;
        if (*theirs && g_ascii_strcasecmp(theirs, text) == 0) {
            g_autofree char *ours = g_strndup(*mapping, (gsize)(theirs - 1 - *mapping));
            return (struct heading){heading_find(ours).column, MAPPED_RANK};
        }
    }
    return heading_find(text);
}

void layout_release(struct layout *layout)
{
    for (guint i = 0; i < layout->count; i++)
        g_free(layout->places[i].heading);
    g_clear_pointer(&layout->places, g_free);
    layout->count = 0;
}

struct place *layout_place(const struct layout *layout, const char *name)
{
    for (guint i = 0; i < layout->count; i++)
        if (layout->places[i].is_read && strcmp(layout->places[i].column->name, name) == 0)
            return &layout->places[i];
    return NULL;
}

static uint32_t fields_given(const struct layout *layout)
{
    uint32_t fields = 0;
    for (guint i = 0; i < layout->count; i++)
        fields |= layout->places[i].is_read ? layout->places[i].column->gives : 0;
    return fields;
}

static bool has_columns(const struct layout *layout, const char *names)
{
    g_auto(GStrv) all = g_strsplit(names, "+", -1);
    for (char **name = all; *name; name++)
        if (!(fields_given(layout) & heading_find(*name).column->gives))
            return false;
    return true;
}

static bool check_needed(const struct layout *layout, const char *needed, GError **error)
{
    g_auto(GStrv) needs = g_strsplit(needed ? needed : "", ",", -1);
    for (char **need = needs; *need; need++) {
        g_auto(GStrv) choices = g_strsplit(*need, "|", -1);
        bool met = false;
        for (char **choice = choices; *choice; choice++)
            met = met || has_columns(layout, *choice);
        if (met)
            continue;
        g_autoptr(GString) words = g_string_new(*need);
        g_string_replace(words, "|", "`, or `", 0);
        g_string_replace(words, "+", "` and `", 0);
        return failure(error, "a column is missing: `%s`; %s", words->str,
                       layout->spelling.is_sacct
                           ? "run sacct with `-P -o ALL`"
                           : "if it has another name, give --column OURS=THEIRS");
    }
    return true;
}

/* `--column OURS=` says that the file has no such column. Other mappings may be meant for another
 * file, so a miss is only a warning. */
static void apply_mappings(struct layout *layout, const struct job_file *file)
{
    for (name_list mapping = file->options->mappings; mapping && *mapping; mapping++) {
        g_auto(GStrv) sides = g_strsplit(*mapping, "=", 2);
        const struct column *ours = heading_find(sides[0]).column;
        bool found = !*sides[1];
        for (guint i = 0; i < layout->count; i++) {
            struct place *place = &layout->places[i];
            found |= g_ascii_strcasecmp(place->heading, sides[1]) == 0;
            place->is_read &= *sides[1] || place->column != ours;
        }
        if (!found)
            file->options->warn("%s: --column %s: there is no column `%s`", file->name, *mapping,
                                sides[1]);
    }
}

/* Of the columns that say the same thing, one is read. */
static bool choose_among_synonyms(struct layout *layout, const struct job_file *file,
                                  GError **error)
{
    for (struct place *a = layout->places; a < layout->places + layout->count; a++) {
        for (struct place *b = layout->places; b < a && a->is_read; b++) {
            if (!b->is_read || a->column->offset != b->column->offset)
                continue;
            bool is_sacct = layout->spelling.is_sacct;
            if (a->column == b->column && a->rank == b->rank && !is_sacct)
                return failure(error, "the column `%s` is there twice", a->column->name);
            struct place *loser = a->rank < b->rank ? b : a;
            loser->is_read = false;
            if (!is_sacct && MIN(a->rank, b->rank) != MAPPED_RANK)
                file->options->warn("%s: reading `%s` as `%s`, and ignoring `%s`", file->name,
                                    (loser == a ? b : a)->heading, a->column->name, loser->heading);
        }
    }
    return true;
}

static void warn_of_unknown(const struct job_file *file, const char *heading)
{
    const char *nearest = column_nearest(heading);
    g_autofree char *advice = nearest ? g_strdup_printf("; did you mean `%s`?", nearest) : NULL;
    file->options->warn("%s: ignoring the unknown column `%s`%s", file->name, heading,
                        advice ? advice : "");
}

/* Sites use `walltime` for the limit and for the time taken. It is the limit beside the other. */
static bool check_walltime(const struct layout *layout, GError **error)
{
    const struct place *place = layout_place(layout, "time_limit");
    bool has_runtime = has_columns(layout, "runtime") || has_columns(layout, "start+end");
    if (!place || has_runtime || place->rank == MAPPED_RANK ||
        !value_is_one_of("walltime,wall_time,wall time", place->heading))
        return true;
    return failure(error,
                   "`%s` may be the run time or the limit; give --column runtime=%s or "
                   "--column time_limit=%s",
                   place->heading, place->heading, place->heading);
}

static void find_landmarks(struct layout *layout)
{
    static const char *const owners[] = {"user", "time_limit", "time_limit_minutes", "partition",
                                         "qos"};
    layout->id = layout_place(layout, "id");
    layout->raw_id = layout_place(layout, "raw_id");
    layout->name = layout_place(layout, "name");
    layout->owner = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(owners) && !layout->owner; i++)
        layout->owner = layout_place(layout, owners[i]);
    layout->has_times = fields_given(layout) & (FIELD_START | FIELD_RUNTIME);
    layout->tells_of_steps = false;
    for (guint i = 0; i < layout->count; i++)
        layout->tells_of_steps |= layout->spelling.is_sacct && layout->places[i].is_read &&
                                  layout->places[i].column->of_steps;
}

bool layout_set(struct layout *layout, struct cells *headings, const struct job_file *file,
                GError **error)
{
    if (headings->count > COLUMNS_MAX)
        return failure(error, "a file can have at most %d columns", COLUMNS_MAX);
    layout_release(layout);
    layout->count = headings->count;
    layout->places = g_new0(struct place, layout->count);
    for (guint i = 0; i < layout->count; i++) {
        const char *text = cells_take(headings, i);
        struct heading heading = layout_find_heading(file->options, text);
        layout->places[i] = (struct place){g_strdup(text), heading.column, heading.rank,
                                           heading.column && heading.column->read};
        if (!heading.column && *text && !layout->spelling.is_sacct)
            warn_of_unknown(file, text);
    }
    apply_mappings(layout, file);
    if (!choose_among_synonyms(layout, file, error))
        return false;
    find_landmarks(layout);
    return check_walltime(layout, error) &&
           check_needed(layout, file->options->needed_columns, error);
}

static bool is_step_id(const char *id, bool is_sacct)
{
    const char *point = id && g_ascii_isdigit(*id) ? strchr(id, '.') : NULL;
    return point && (text_list_has("batch,extern,interactive", point + 1) ||
                     (is_sacct && (g_ascii_isdigit(point[1]) || g_str_has_suffix(point, "+") ||
                                   strcmp(point, ".TBD") == 0)));
}

static inline char *text_of(const struct layout *layout, struct cells *cells, guint index)
{
    char *text = cells_take(cells, index);
    if (layout->places[index].has_points && g_str_has_suffix(text, ".0"))
        text[strlen(text) - 2] = '\0';
    return *text ? text : NULL;
}

static char *text_at(const struct layout *layout, struct cells *cells, const struct place *place)
{
    return place ? text_of(layout, cells, (guint)(place - layout->places)) : NULL;
}

/* Steps follow their job, whose name they seldom have. */
static bool seems_a_step(struct layout *layout, const char *cut_id, const char *name)
{
    if (name && text_list_has("batch,extern", name))
        return true;
    if (!cut_id)
        return false;
    layout->guessed_at_steps = true;
    return name && strncmp(cut_id, layout->job_id, strlen(cut_id) - 1) == 0 &&
           strncmp(name, layout->job_name, sizeof layout->job_name - 1) != 0;
}

static bool is_step(struct layout *layout, struct cells *cells)
{
    bool is_sacct = layout->spelling.is_sacct;
    const char *id = text_at(layout, cells, layout->id);
    const char *raw_id = text_at(layout, cells, layout->raw_id);
    if (is_step_id(id, is_sacct) || is_step_id(raw_id, is_sacct))
        return true;
    id = raw_id ? raw_id : id;
    if (!is_sacct ||
        ((layout->id || layout->raw_id) && (!id || id[strlen(id) - 1] != '+') && layout->owner))
        return false;
    if (layout->owner)
        return !text_at(layout, cells, layout->owner);
    /* The id may be missing, or have been cut before its point. */
    const char *name = text_at(layout, cells, layout->name);
    if ((!id || id[strlen(id) - 1] == '+') && seems_a_step(layout, id, name))
        return true;
    g_strlcpy(layout->job_id, id ? id : "", sizeof layout->job_id);
    g_strlcpy(layout->job_name, name ? name : "", sizeof layout->job_name);
    return false;
}

/* `Total`, and a subtotal's `ann Total`. */
static bool is_label_of_total(const char *text)
{
    if (!text || g_ascii_isdigit(text[strlen(text) - 1]))
        return false;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_regex_match_simple(
        "^((.* )?(sub)?totals?|total .*|sum|summe|gesamt|average|mean|count):?$", lower,
        G_REGEX_RAW, 0);
}

/* Spreadsheets have rows of totals, units and notes. */
static bool check_is_job(const struct layout *layout, const struct job_record *record,
                         GError **error)
{
    bool is_dated = record->submit_s != TIME_NONE || record->start_s != TIME_NONE;
    bool lacks_id = !record->id && (layout->id || !is_dated);
    if ((record->id && !g_ascii_isdigit(*record->id) && (!is_dated || !record->request.user) &&
         is_label_of_total(record->id)) ||
        (lacks_id &&
         (is_label_of_total(record->request.name) || is_label_of_total(record->request.user))))
        return failure(error, "it looks like a total, not a job");
    if (is_dated)
        return true;
    if (lacks_id && layout->id && layout->owner && !record->request.user &&
        !record->request.partition && !record->request.time_limit_s)
        return failure(error, "with no id, user or date, it looks like a total, not a job");
    return (record->id && g_ascii_isdigit(*record->id)) || job_record_fields(record) ||
           record->allocated_cpus || failure(error, "it says nothing of a job");
}

/* A header that comes again, a label, or text past the limit is more than one bad cell. */
static bool costs_the_row(const struct place *place, const char *text)
{
    return strlen(text) > JOB_LIST_MAX || heading_find(text).column == place->column ||
           is_label_of_total(text);
}

enum row layout_read(struct layout *layout, struct cells *cells, struct job_file *file,
                     struct draft *draft, GError **error)
{
    bool of_step = is_step(layout, cells);
    if (of_step && !layout->tells_of_steps)
        return ROW_STEP;
    g_auto(Losses) losses = {0};
    draft_begin(draft);
    draft->is_slurms = layout->spelling.is_sacct;
    draft->has_times = layout->has_times;
    for (guint i = 0; i < layout->count; i++) {
        const struct place *place = &layout->places[i];
        const char *text = place->is_read && (!of_step || place->column->of_steps)
                               ? text_of(layout, cells, i)
                               : NULL;
        GError *cause = NULL;
        layout->spelling.is_in_days = place->is_in_days;
        if (!text || column_read(place->column, text, &layout->spelling, draft, &cause))
            continue;
        if (layout->spelling.dates.met_ambiguous || (!of_step && costs_the_row(place, text))) {
            g_propagate_prefixed_error(error, cause, "%s: ", place->heading);
            return layout->spelling.dates.met_ambiguous ? ROW_FAILED : ROW_MALFORMED;
        }
        losses.cut_short += g_str_has_suffix(text, "+");
        losses_add(&losses, place->heading, place->column->gives, cause);
    }
    if (of_step)
        return ROW_STEP;
    enum row row = losses_finish_row(&losses, draft, &layout->spelling.dates, file, error);
    return row == ROW_RECORD && !check_is_job(layout, &draft->record, error) ? ROW_MALFORMED : row;
}
