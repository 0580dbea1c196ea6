#include "formats/jobs/spreadsheet.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* Day numbers from 1982 to 2064. */
#define FIRST_DAY 30000
#define LAST_DAY 60000
#define LONGEST_RUN_DAYS 100
#define ROWS_STUDIED 200

#define INSTANTS (FIELD_SUBMIT | FIELD_ELIGIBLE | FIELD_START | FIELD_END)

struct look {
    int filled;
    int pointed; /* as `1001.0` */
    int fractions;
    double least; /* these two are NaN if a cell is no number */
    double most;
    double last;
};

static void look_at(struct look *look, char *text)
{
    if (!*text || value_is_absent(text))
        return;
    look->pointed += strcmp(text + strspn(text, "0123456789"), ".0") == 0;
    double number = NAN;
    if (!text_to_number(g_strdelimit(text, ",", '.'), &number, NULL) || isnan(look->least))
        number = NAN;
    look->fractions += number != floor(number);
    look->least = look->filled && look->least < number ? look->least : number;
    look->most = look->filled && look->most > number ? look->most : number;
    look->last = number;
    look->filled++;
}

static const struct look *look_of(const struct layout *layout, const struct look *looks,
                                  const char *name)
{
    static const struct look nothing;
    const struct place *place = layout_place(layout, name);
    return place ? &looks[place - layout->places] : &nothing;
}

static bool has_day_numbers(const struct layout *layout, const struct look *looks)
{
    bool has_fractions = false;
    for (guint i = 0; i < layout->count; i++) {
        const struct place *place = &layout->places[i];
        if (!place->is_read || !(place->column->gives & INSTANTS) || !looks[i].filled)
            continue;
        if (!(looks[i].least >= FIRST_DAY && looks[i].most <= LAST_DAY))
            return false;
        has_fractions |= looks[i].fractions > 0;
    }
    /* Seconds from the start of a trace may have such values too. */
    double span = look_of(layout, looks, "end")->last - look_of(layout, looks, "start")->last;
    return has_fractions && !(span > LONGEST_RUN_DAYS);
}

static bool is_duration(const struct column *column)
{
    return text_list_has("runtime,time_limit,wait", column->name);
}

static void mark_days(struct layout *layout, const struct look *looks, const struct job_file *file)
{
    const char *heading = NULL;
    for (guint i = 0; i < layout->count; i++) {
        struct place *place = &layout->places[i];
        if (!place->is_read)
            continue;
        bool is_instant =
            place->column->gives & INSTANTS || strcmp(place->column->name, "begin") == 0;
        place->is_in_days = is_instant || (is_duration(place->column) && looks[i].fractions &&
                                           looks[i].most < LONGEST_RUN_DAYS);
        heading = heading || !is_instant ? heading : place->heading;
    }
    file->options->warn("%s: reading `%s` and the other dates as a spreadsheet's day numbers, in "
                        "which 46083.5 is noon on 2026-03-02",
                        file->name, heading);
}

static void mark_points(struct layout *layout, const struct look *looks)
{
    const struct look *owner = layout->owner ? &looks[layout->owner - layout->places] : NULL;
    for (guint i = 0; i < layout->count; i++) {
        struct place *place = &layout->places[i];
        if (!place->is_read || !text_list_has("id,raw_id,user,account", place->column->name))
            continue;
        /* In sacct's table `12.0` is a step, and has no owner. */
        bool may_be_steps = layout->spelling.is_sacct &&
                            (looks[i].pointed < looks[i].filled || (owner && !owner->filled));
        place->has_points = looks[i].pointed && !may_be_steps;
    }
}

void spreadsheet_study(struct layout *layout, struct cells *cells, char **rows,
                       const struct job_file *file)
{
    g_autofree struct look *looks = g_new0(struct look, layout->count);
    for (int row = 0; rows[row] && row < ROWS_STUDIED; row++) {
        cells_clear(cells);
        cells_add_line(cells, rows[row], strlen(rows[row]));
        for (guint i = 0; cells->count == layout->count && i < cells->count; i++) {
            char *text = cells_take(cells, i);
            if (g_ascii_strcasecmp(text, layout->places[i].heading) != 0)
                look_at(&looks[i], text);
        }
    }
    mark_points(layout, looks);
    if (has_day_numbers(layout, looks))
        mark_days(layout, looks, file);
}
