#include "analysis/slices.h"

/* As GDate counts them. */
#define DAY_OF_1970 719163
#define DAY_OF_9999 3651695

static void move_to_first_day(GDate *date, enum slice_unit unit)
{
    if (unit == SLICE_DAY)
        return;
    g_date_set_day(date, 1);
    int month = (int)g_date_get_month(date);
    if (unit != SLICE_MONTH)
        g_date_set_month(date, unit == SLICE_YEAR ? 1 : month - (month - 1) % 3);
}

static void move_to_next(GDate *date, enum slice_unit unit)
{
    static const guint months[] = {[SLICE_MONTH] = 1, [SLICE_QUARTER] = 3, [SLICE_YEAR] = 12};
    if (unit == SLICE_DAY)
        g_date_add_days(date, 1);
    else
        g_date_add_months(date, months[unit]);
}

static char *name_of(const GDate *date, enum slice_unit unit)
{
    int year = g_date_get_year(date);
    int month = (int)g_date_get_month(date);
    switch (unit) {
    case SLICE_DAY:
        return g_strdup_printf("%04d-%02d-%02d", year, month, g_date_get_day(date));
    case SLICE_MONTH:
        return g_strdup_printf("%04d-%02d", year, month);
    case SLICE_QUARTER:
        return g_strdup_printf("%04d-Q%d", year, (month + 2) / 3);
    default:
        return g_strdup_printf("%04d", year);
    }
}

static guint32 day_of(int64_t time_s, GTimeZone *zone)
{
    int64_t day = calendar_day(time_s, zone) + DAY_OF_1970;
    return (guint32)CLAMP(day, 1, DAY_OF_9999);
}

struct slices slices_of(int64_t first_s, int64_t last_s, enum slice_unit unit, GTimeZone *zone)
{
    struct slices slices = {g_array_new(false, false, sizeof(int64_t)),
                            g_ptr_array_new_with_free_func(g_free)};
    if (first_s > last_s)
        return slices;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, day_of(first_s, zone));
    for (move_to_first_day(&date, unit);; move_to_next(&date, unit)) {
        int64_t edge_s = calendar_instant((int64_t)g_date_get_julian(&date) - DAY_OF_1970, 0, zone);
        g_array_append_val(slices.edges_s, edge_s);
        if (g_date_get_julian(&date) > day_of(last_s, zone))
            break;
        g_ptr_array_add(slices.names, name_of(&date, unit));
    }
    struct span whole = {slices_span(&slices, 0).from_s,
                         slices_span(&slices, slices_count(&slices) - 1).until_s};
    slices.per_s = slices_count(&slices) / (double)MAX(1, span_length_s(whole));
    return slices;
}

void slices_clear(struct slices *slices)
{
    g_clear_pointer(&slices->edges_s, g_array_unref);
    g_clear_pointer(&slices->names, g_ptr_array_unref);
}

/* Slices are of nearly one length, so the guess is seldom out, and then by one. */
uint32_t slices_index(const struct slices *slices, int64_t time_s)
{
    uint32_t last = slices_count(slices) - 1;
    double guess = ((double)time_s - (double)slices_span(slices, 0).from_s) * slices->per_s;
    uint32_t index = (uint32_t)CLAMP(guess, 0, last);
    while (index > 0 && time_s < slices_span(slices, index).from_s)
        index--;
    while (index < last && time_s >= slices_span(slices, index).until_s)
        index++;
    return index;
}
