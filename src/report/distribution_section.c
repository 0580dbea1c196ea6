/* Histograms and cumulative distributions, overall and year by year. */
#include "report/sections.h"

#include <math.h>

static double number_in(const json_t *object, const char *key, size_t index)
{
    const json_t *value = json_array_get(json_object_get(object, key), index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void allocate_bins(struct chart *chart, const json_t *distribution, enum figure_kind kind,
                          const json_t *counted)
{
    chart_allocate(chart, json_array_size(json_object_get(distribution, "edges")));
    for (size_t bin = 0; bin < chart->count; bin++) {
        double upper = number_in(distribution, "edges", bin);
        double lower = bin ? number_in(distribution, "edges", bin - 1) : NAN;
        g_autoptr(GString) detail = g_string_new(NULL);
        if (!isnan(lower) && (counted || isnan(upper)))
            g_string_printf(detail, "over %s%s", figure_format(lower, kind).text,
                            isnan(upper) ? "" : ", ");
        if (!isnan(upper))
            g_string_append_printf(detail, "up to %s", figure_format(upper, kind).text);
        if (counted)
            g_string_append_printf(detail, " (%s jobs)",
                                   number_format(number_in(counted, "counts", bin), 0).text);
        /* A power of two reads best as 4k, not 4.1k. */
        double shown = upper >= 1024 && kind == FIGURE_NUMBER && fmod(upper, 1024) == 0
                           ? upper / 1024 * 1000
                           : upper;
        chart_name_point(chart, bin, isnan(upper) ? "more" : figure_format_short(shown, kind).text,
                         detail->str);
    }
}

static void draw_histogram(struct page *page, const struct distribution_kind *kind,
                           const json_t *distribution, const json_t *counted, const char *title)
{
    g_autofree char *axis = g_strdup_printf("%s, up to", kind->axis_title);
    g_auto(Chart) chart = {CHART_COLUMNS, title, axis, "Share of jobs", FIGURE_FRACTION};
    allocate_bins(&chart, distribution, kind->kind, counted);
    double *values = chart_add_series(&chart, "Share of jobs", COLOUR_BLUE);
    for (size_t bin = 0; bin < chart.count; bin++)
        values[bin] = number_in(counted, "counts", bin) / json_number_at(counted, "jobs");
    page_chart(page, &chart);
}

static void add_cdf(struct chart *chart, const char *name, enum colour colour,
                    const json_t *counted)
{
    double *values = chart_add_series(chart, name, colour);
    for (size_t bin = 0; bin < chart->count; bin++)
        values[bin] = number_in(counted, "cdf", bin);
}

static void draw_cdfs(struct page *page, const struct distribution_kind *kind,
                      const json_t *distribution)
{
    g_auto(Chart) chart = {CHART_LINES,      "Cumulative distribution",
                           kind->axis_title, "Share of jobs at or below",
                           FIGURE_FRACTION,  1};
    allocate_bins(&chart, distribution, kind->kind, NULL);
    add_cdf(&chart, "All", COLOUR_INK, distribution);
    const json_t *years = json_object_get(distribution, "years");
    size_t count = json_array_size(years);
    size_t first = count - MIN(count, COLOUR_INK); /* the latest that there are colours for */
    for (size_t i = first; count > 1 && i < count; i++)
        add_cdf(&chart, row_name(json_array_get(years, i)), (enum colour)(i - first),
                json_array_get(years, i));
    page_chart(page, &chart);
}

static void write_distribution(struct page *page, const struct distribution_kind *kind,
                               const json_t *distribution)
{
    html(page, "<div class=\"measure\"><h3>%s</h3>", kind->heading);
    page_note(page, "Median %s, mean %s, 95th percentile %s, maximum %s.",
              figure_at(distribution, "median", kind->kind).text,
              figure_at(distribution, "mean", kind->kind).text,
              figure_at(distribution, "p95", kind->kind).text,
              figure_at(distribution, "max", kind->kind).text);
    html(page, "<div class=\"pair\">");
    draw_histogram(page, kind, distribution, distribution, "Histogram");
    draw_cdfs(page, kind, distribution);
    html(page, "</div></div>");

    const json_t *years = json_object_get(distribution, "years");
    if (json_array_size(years) < 2)
        return;
    html(page, "<details><summary>Histograms year by year</summary><div class=\"pair\">");
    for (size_t i = 0; i < json_array_size(years); i++)
        draw_histogram(page, kind, distribution, json_array_get(years, i),
                       row_name(json_array_get(years, i)));
    html(page, "</div></details>");
}

void write_distributions(struct page *page, const json_t *statistics)
{
    const json_t *all = json_object_get(statistics, "distributions");
    bool has_begun = false;
    for (const struct distribution_kind *kind = distribution_kinds; kind->key; kind++) {
        const json_t *distribution = json_object_get(all, kind->key);
        if (!json_is_object(distribution))
            continue;
        if (!has_begun)
            page_section(page, "distributions", "Distributions");
        has_begun = true;
        write_distribution(page, kind, distribution);
    }
}
