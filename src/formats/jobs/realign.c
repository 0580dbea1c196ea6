#include "formats/jobs/realign.h"

#include <string.h>

#define EXTRA_CELLS_MAX 500

struct search {
    struct layout *layout;
    const struct cells *cells;
    guint extra; /* cells beyond the count of places */
    bool has_commas;
    bool never_started;
    bool longest_first;
    bool wants_no_gaps; /* free text must not stretch over empty cells */
    bool *dead_ends;    /* by place, and by how many extra cells went before it */
    guint *firsts;      /* each place's first cell, and the count of cells */
    GString *text;      /* the cells being tried */
};

static bool matches(const char *text, const char *characters)
{
    for (; *text; text++)
        if (!g_ascii_isalnum(*text) && !strchr(characters, *text))
            return false;
    return true;
}

/* No item is empty, and with `keyed` no `key=` comes twice. */
static bool is_list(const char *text, const char *delimiter, bool keyed)
{
    size_t width = strlen(delimiter);
    for (const char *item = text;;) {
        const char *end = strstr(item, delimiter);
        if (!*item || end == item)
            return false;
        if (!end)
            return true;
        size_t key_length = strcspn(item, "=") + 1;
        for (const char *other = end; keyed && other; other = strstr(other + width, delimiter))
            if (strncmp(other + width, item, key_length) == 0)
                return false;
        item = end + width;
    }
}

/* Outside brackets, each of several hosts has a digit. */
static bool are_hosts(const char *text)
{
    int depth = 0;
    bool has_digit = false;
    for (; *text; text++) {
        if (*text == ',' && depth == 0 && !has_digit)
            return false;
        has_digit = (has_digit && (*text != ',' || depth)) || g_ascii_isdigit(*text);
        depth += (*text == '[') - (*text == ']');
    }
    return has_digit && depth == 0;
}

static bool may_stretch(const struct search *search, const struct place *place)
{
    enum shape shape = place->column ? place->column->shape : SHAPE_SINGLE;
    if (shape == SHAPE_FREE_TEXT || shape == SHAPE_FEATURES)
        return true;
    /* Only a job that never started can have several partitions. */
    return shape != SHAPE_SINGLE && search->has_commas &&
           (shape != SHAPE_PARTITIONS || search->never_started);
}

static bool has_shape(const struct search *search, enum shape shape, bool several)
{
    const char *text = search->text->str;
    if (several && !is_list(text, search->cells->delimiter, shape == SHAPE_TRES))
        return false;
    switch (shape) {
    case SHAPE_JOB_ID:
        return g_ascii_isdigit(*text) && matches(text, "_+.[],-%:") &&
               (strchr(text, '[') ? g_str_has_suffix(text, "]") : !several);
    case SHAPE_FEATURES:
        return !several || matches(text, "_.-&|,*()[]:=");
    case SHAPE_TRES:
        return !*text || strstr(text, "cpu=");
    case SHAPE_HOSTS:
        return several ? matches(text, "_.-[],") && are_hosts(text) : !strchr(text, '=');
    case SHAPE_WORDS:
        return !several || !strchr(text, ' ');
    default:
        return true;
    }
}

static bool is_always_filled(const struct column *column)
{
    return column->gives & (FIELD_STATE | FIELD_SUBMIT | FIELD_RUNTIME) ||
           column->offset == offsetof(struct draft, suspended_s);
}

static bool has_gap(const struct cells *cells, guint first, guint last)
{
    for (guint i = first; i <= last; i++)
        if (cells->spans[i].start == cells->spans[i].end)
            return true;
    return false;
}

static bool fits(const struct search *search, const struct place *place, guint first, guint last)
{
    const struct cells *cells = search->cells;
    if (place->column && place->column->shape == SHAPE_FREE_TEXT)
        return !search->wants_no_gaps || first == last || !has_gap(cells, first, last);
    g_string_truncate(search->text, 0);
    g_string_append_len(search->text, cells->text->str + cells->spans[first].start,
                        cells->spans[last].end - cells->spans[first].start);
    const char *text = search->text->str;
    bool is_raw =
        g_str_has_suffix(place->heading, "Raw") || g_str_has_suffix(place->heading, "raw");
    if (strchr(text, '\n') || (is_raw && strchr(text, ':')))
        return false;
    if (!place->column)
        return *place->heading || !*text; /* `sacct -p` ends each row with an empty cell */
    if (!has_shape(search, place->column->shape, last > first))
        return false;
    if (!*text || !place->column->read)
        return !is_always_filled(place->column);
    struct draft draft;
    draft_begin(&draft);
    return column_read(place->column, text, &search->layout->spelling, &draft, NULL);
}

static bool find(const struct search *search, guint index, guint used)
{
    search->firsts[index] = index + used;
    if (index == search->layout->count)
        return used == search->extra;
    bool *dead_end = &search->dead_ends[index * (search->extra + 1) + used];
    const struct place *place = &search->layout->places[index];
    guint most = may_stretch(search, place) ? search->extra - used : 0;
    for (guint i = 0; i <= most && !*dead_end; i++) {
        guint more = search->longest_first ? most - i : i;
        if (fits(search, place, index + used, index + used + more) &&
            find(search, index + 1, used + more))
            return true;
    }
    *dead_end = true;
    return false;
}

static bool differ_where_it_matters(const struct layout *layout, const guint *a, const guint *b)
{
    for (guint i = 0; i < layout->count; i++) {
        const struct place *place = &layout->places[i];
        if (place->is_read && place->column->shape != SHAPE_FREE_TEXT &&
            place->column->shape != SHAPE_TRES && place->column->shape != SHAPE_FEATURES &&
            !place->column->of_steps && (a[i] != b[i] || a[i + 1] != b[i + 1]))
            return true;
    }
    return false;
}

/* Nothing else in a step's row matters. */
static bool is_surely_a_step(const struct search *search, const guint *a, const guint *b)
{
    for (guint i = 0; i < search->layout->count; i++) {
        const struct column *column = search->layout->places[i].column;
        struct span id = search->cells->spans[a[i]];
        if (column && column->shape == SHAPE_JOB_ID && a[i] == b[i])
            return memchr(search->cells->text->str + id.start, '.', id.end - id.start) != NULL;
    }
    return false;
}

enum alignment realign(struct layout *layout, struct cells *cells)
{
    if (cells->count < layout->count || cells->count - layout->count > EXTRA_CELLS_MAX)
        return ALIGNMENT_NONE;
    guint extra = cells->count - layout->count;
    g_autofree bool *dead_ends = g_new0(bool, (size_t)layout->count *(extra + 1));
    g_autofree guint *shortest = g_new0(guint, layout->count + 1);
    g_autofree guint *longest = g_new0(guint, layout->count + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    struct search search = {.layout = layout,
                            .cells = cells,
                            .extra = extra,
                            .has_commas = strcmp(cells->delimiter, ",") == 0,
                            .never_started = strstr(cells->text->str, "None assigned") ||
                                             strstr(cells->text->str, "PENDING"),
                            .dead_ends = dead_ends,
                            .firsts = shortest,
                            .text = text};
    if (!find(&search, 0, 0))
        return ALIGNMENT_NONE;
    search.longest_first = true;
    search.firsts = longest;
    find(&search, 0, 0);
    if (differ_where_it_matters(layout, shortest, longest) &&
        !is_surely_a_step(&search, shortest, longest))
        return ALIGNMENT_AMBIGUOUS;
    /* A comment `a|b` is likelier than a comment `a`, a constraint `b` and a later text `|`. */
    memset(dead_ends, 0, (size_t)layout->count * (extra + 1));
    search.longest_first = false;
    search.wants_no_gaps = true;
    const guint *firsts = find(&search, 0, 0) ? search.firsts : shortest;
    for (guint i = 0; i < layout->count; i++)
        cells->spans[i] =
            (struct span){cells->spans[firsts[i]].start, cells->spans[firsts[i + 1] - 1].end};
    cells->count = layout->count;
    return ALIGNED;
}
