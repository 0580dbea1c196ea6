#include "report/chart.h"

#include <math.h>
#include <string.h>

#define PLOT_TOP 28
#define PLOT_HEIGHT 160
#define PLOT_BOTTOM (PLOT_TOP + PLOT_HEIGHT)
#define BAR_PITCH 34
#define BAR_HEIGHT 11
#define LINE_PITCH 14
/* What fits across the narrowest chart, in characters. Wider ones show twice as many labels. */
#define AXIS_CHARACTERS 40UL
#define BAR_CHARACTERS 48

static double *unknown_values(size_t count)
{
    double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

void chart_allocate(struct chart *chart, size_t count)
{
    chart->count = count;
    chart->labels = g_new0(char *, count + 1);
    chart->details = g_new0(char *, count + 1);
    chart->marks = unknown_values(count);
}

static size_t series_count(const struct chart *chart)
{
    size_t count = 0;
    while (chart->series[count].name)
        count++;
    return count;
}

double *chart_add_series(struct chart *chart, const char *name, enum colour colour)
{
    size_t index = series_count(chart);
    g_assert(index < SERIES_MAX);
    chart->series[index] = (struct series){name, colour, unknown_values(chart->count)};
    return chart->series[index].values;
}

void chart_name_point(struct chart *chart, size_t point, const char *label, const char *detail)
{
    chart->labels[point] = g_strdup(label);
    chart->details[point] = g_strdup(detail);
}

void chart_clear(struct chart *chart)
{
    for (struct series *series = chart->series; series->name; series++)
        g_free(series->values);
    g_strfreev(chart->labels);
    g_strfreev(chart->details);
    g_free(chart->marks);
}

static bool has_lines(const struct chart *chart)
{
    return chart->kind == CHART_LINES || chart->kind == CHART_AREA;
}

struct scale {
    double step;
    int steps;
};

static double highest_value(const struct chart *chart)
{
    double highest = chart->top;
    for (size_t i = 0; i < chart->count; i++) {
        double stack = 0;
        for (const struct series *series = chart->series; series->name; series++) {
            stack = (has_lines(chart) ? 0 : stack) + fmax(0, series->values[i]);
            highest = fmax(highest, stack);
        }
        highest = fmax(highest, chart->marks[i]);
    }
    return highest > 0 ? highest : 1;
}

/* At most five round steps. */
static struct scale scale_of(const struct chart *chart)
{
    static const double clock_steps_s[] = {1,   2,    5,    10,   30,    60,    120,  300,
                                           600, 1800, 3600, 7200, 10800, 21600, 43200};
    double highest = highest_value(chart) * (1 - 1e-9);
    double least = highest / 5;
    double unit = chart->value_kind == FIGURE_DURATION ? (double)DAY_S : 1;
    double step = unit * pow(10, floor(log10(least / unit)));
    if (step < least)
        step *= least <= 2 * step ? 2 : (least <= 5 * step ? 5 : 10);
    if (chart->value_kind == FIGURE_DURATION && least < (double)DAY_S) {
        step = (double)DAY_S;
        for (size_t i = G_N_ELEMENTS(clock_steps_s); i-- > 0 && clock_steps_s[i] >= least;)
            step = clock_steps_s[i];
    }
    return (struct scale){step, (int)ceil(highest / step)};
}

static double share_of(struct scale scale, double value)
{
    return fmax(0, value) / (scale.step * scale.steps);
}

static double height_of(struct scale scale, double value)
{
    return PLOT_BOTTOM - PLOT_HEIGHT * share_of(scale, value);
}

static double middle_percent(const struct chart *chart, size_t point)
{
    return 100 * ((double)point + 0.5) / (double)chart->count;
}

static size_t dashes_of(const struct chart *chart, const struct series *series)
{
    return (size_t)(series - chart->series) % 3;
}

static void draw_legend(struct page *page, const struct chart *chart)
{
    if (series_count(chart) < 2 && !chart->mark_name)
        return;
    html(page, "<div class=\"legend\">");
    for (const struct series *series = chart->series + (chart->kind == CHART_INTERVALS);
         series->name; series++)
        html(page, "<span><i class=\"c%d d%zu\"></i>%s</span>", series->colour,
             dashes_of(chart, series), series->name);
    if (chart->mark_name)
        html(page, "<span><i class=\"c%d\" style=\"width:2px\"></i>%s</span>", COLOUR_INK,
             chart->mark_name);
    html(page, "</div>");
}

/* Ends an open <rect>, giving it the point's values as its tooltip. */
static void end_hover(struct page *page, const struct chart *chart, size_t point)
{
    html(page, " class=\"hover\"><title>");
    if (chart->kind >= CHART_BARS)
        html(page, "%s: ", chart->labels[point]);
    html(page, "%s", chart->details[point]);
    for (const struct series *series = chart->series; series->name; series++)
        if (!isnan(series->values[point]))
            html(page, "&#10;%s: %s", series->name,
                 figure_format(series->values[point], chart->value_kind).text);
    if (!isnan(chart->marks[point]))
        html(page, "&#10;%s: %s", chart->mark_name,
             figure_format(chart->marks[point], chart->value_kind).text);
    html(page, "</title></rect>");
}

static void draw_axes(struct page *page, const struct chart *chart, struct scale scale)
{
    html(page, "<text x=\"-46\" y=\"14\">%s</text>", chart->value_title);
    for (int i = 0; i <= scale.steps; i++) {
        double y = height_of(scale, i * scale.step);
        html(page,
             "<line class=\"%s\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>"
             "<text x=\"-6\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
             i ? "grid" : "axis", y, y, y + 4,
             figure_format_short(i * scale.step, chart->value_kind).text);
    }
    size_t widest = 0;
    for (size_t i = 0; i < chart->count; i++)
        widest = MAX(widest, (size_t)g_utf8_strlen(chart->labels[i], -1) + 2);
    size_t needed = chart->count * widest;
    size_t stride = needed * 10 / (AXIS_CHARACTERS * 17) + 1;
    for (size_t i = 0; i < chart->count; i += stride)
        html(page, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"middle\" class=\"%s\">%s</text>",
             middle_percent(chart, i), PLOT_BOTTOM + 16,
             needed > AXIS_CHARACTERS * stride && i / stride % 2 ? "minor" : "major",
             chart->labels[i]);
    html(page, "<text x=\"50%%\" y=\"%d\" text-anchor=\"middle\">%s</text>", PLOT_BOTTOM + 34,
         chart->point_title);
}

static void draw_columns(struct page *page, const struct chart *chart, struct scale scale)
{
    double width = fmin(12, 82.0 / (double)chart->count);
    for (size_t i = 0; i < chart->count; i++) {
        double stack = 0;
        for (const struct series *series = chart->series; series->name; series++) {
            if (!(series->values[i] > 0))
                continue;
            stack += series->values[i];
            html(page,
                 "<rect class=\"bar c%d\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" "
                 "height=\"%.1f\"/>",
                 series->colour, middle_percent(chart, i) - width / 2, width,
                 height_of(scale, stack), PLOT_HEIGHT * share_of(scale, series->values[i]));
        }
    }
}

static bool has_value(const struct chart *chart, const struct series *series, size_t point)
{
    return point < chart->count && !isnan(series->values[point]);
}

/* A path cannot take percentages, so it lies in a picture of its own that is stretched across. */
static void draw_line(struct page *page, const struct chart *chart, const struct series *series,
                      struct scale scale)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = 0; i < chart->count; i++) {
        if (!has_value(chart, series, i))
            continue;
        bool goes_on = i > 0 && has_value(chart, series, i - 1);
        double y = height_of(scale, series->values[i]);
        g_string_append_printf(path, "%c%.2f %.1f", goes_on ? 'L' : 'M', middle_percent(chart, i),
                               y);
        if (!goes_on && !has_value(chart, series, i + 1))
            html(page, "<circle class=\"dot c%d\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"3\"/>",
                 series->colour, middle_percent(chart, i), y);
    }
    if (path->len == 0)
        return;
    html(page, "<svg viewBox=\"0 0 100 %d\" height=\"%d\" preserveAspectRatio=\"none\">",
         PLOT_BOTTOM, PLOT_BOTTOM);
    if (chart->kind == CHART_AREA && series == chart->series)
        html(page, "<path class=\"area c%d\" d=\"%sV%dH%.2fZ\"/>", series->colour, path->str,
             PLOT_BOTTOM, middle_percent(chart, 0));
    html(page, "<path class=\"line c%d d%zu\" d=\"%s\"/></svg>", series->colour,
         dashes_of(chart, series), path->str);
}

static void draw_upright(struct page *page, const struct chart *chart, struct scale scale)
{
    draw_axes(page, chart, scale);
    if (!has_lines(chart))
        draw_columns(page, chart, scale);
    for (size_t i = series_count(chart); has_lines(chart) && i-- > 0;)
        draw_line(page, chart, &chart->series[i], scale);
    double width = 100.0 / (double)chart->count;
    for (size_t i = 0; i < chart->count; i++) {
        html(page, "<rect x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\"", (double)i * width,
             width, PLOT_TOP, PLOT_HEIGHT);
        end_hover(page, chart, i);
    }
}

/* A long label takes more lines, as two names may differ only in their last letters. */
static size_t label_room(const struct chart *chart, size_t point)
{
    return (size_t)MAX(8, BAR_CHARACTERS - 4 - g_utf8_strlen(chart->details[point], -1));
}

static size_t label_lines(const struct chart *chart, size_t point)
{
    size_t length = (size_t)g_utf8_strlen(chart->labels[point], -1);
    return length ? (length - 1) / label_room(chart, point) + 1 : 1;
}

static size_t bar_height(const struct chart *chart, size_t point)
{
    return BAR_PITCH + (label_lines(chart, point) - 1) * LINE_PITCH;
}

static size_t bars_height(const struct chart *chart)
{
    size_t height = 0;
    for (size_t i = 0; i < chart->count; i++)
        height += bar_height(chart, i);
    return height;
}

static void draw_label(struct page *page, const struct chart *chart, size_t point, size_t top)
{
    const char *label = chart->labels[point];
    long room = (long)label_room(chart, point);
    for (long line = 0; line < (long)label_lines(chart, point); line++) {
        g_autofree char *part =
            g_utf8_substring(label, line * room, MIN((line + 1) * room, g_utf8_strlen(label, -1)));
        html(page, "<text class=\"label\" y=\"%zu\">%s</text>", top + 13 + line * LINE_PITCH, part);
    }
}

static void draw_bar(struct page *page, const struct chart *chart, size_t point, size_t label_top,
                     struct scale scale)
{
    draw_label(page, chart, point, label_top);
    size_t top = label_top + bar_height(chart, point) - BAR_PITCH;
    html(page, "<text x=\"100%%\" y=\"%zu\" text-anchor=\"end\">%s</text>", top + 13,
         chart->details[point]);
    double stack = 0;
    for (const struct series *series = chart->series; series->name; series++) {
        bool is_offset = chart->kind == CHART_INTERVALS && series == chart->series;
        if (series->values[point] > 0 && !is_offset)
            html(page,
                 "<rect class=\"bar c%d\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%zu\" height=\"%d\"/>",
                 series->colour, 100 * share_of(scale, stack),
                 fmax(0.15, 100 * share_of(scale, series->values[point])), top + 18, BAR_HEIGHT);
        stack += fmax(0, series->values[point]);
    }
    double mark = 100 * share_of(scale, chart->marks[point]);
    if (!isnan(chart->marks[point]))
        html(page, "<line class=\"mark\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%zu\" y2=\"%zu\"/>", mark,
             mark, top + 16, top + 20 + BAR_HEIGHT);
    html(page, "<rect width=\"100%%\" y=\"%zu\" height=\"%zu\"", label_top,
         bar_height(chart, point));
    end_hover(page, chart, point);
}

static void draw_lying(struct page *page, const struct chart *chart, struct scale scale)
{
    size_t y = bars_height(chart) + 2;
    html(page, "<line class=\"axis\" x2=\"100%%\" y1=\"%zu\" y2=\"%zu\"/>", y, y);
    for (int i = 0; i <= scale.steps; i++) {
        double x = 100.0 * i / scale.steps;
        const char *inner_anchor = i == scale.steps ? "end" : "middle";
        html(page,
             "<line class=\"axis\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%zu\" y2=\"%zu\"/>"
             "<text x=\"%.2f%%\" y=\"%zu\" text-anchor=\"%s\">%s</text>",
             x, x, y, y + 4, x, y + 16, i == 0 ? "start" : inner_anchor,
             figure_format_short(i * scale.step, chart->value_kind).text);
    }
    html(page, "<text x=\"50%%\" y=\"%zu\" text-anchor=\"middle\">%s</text>", y + 32,
         chart->value_title);
    for (size_t i = 0, top = 0; i < chart->count; top += bar_height(chart, i++))
        draw_bar(page, chart, i, top, scale);
}

void page_chart(struct page *page, const struct chart *chart)
{
    if (chart->count == 0)
        return;
    bool is_lying = chart->kind >= CHART_BARS;
    const char *upright_class = has_lines(chart) ? "lines" : "columns";
    html(page, "<figure class=\"%s\"><figcaption>%s</figcaption>",
         is_lying ? "bars" : upright_class, chart->title);
    draw_legend(page, chart);
    html(page, "<svg role=\"img\" aria-label=\"%s\" height=\"%zu\">", chart->title,
         (is_lying ? bars_height(chart) : PLOT_BOTTOM) + 40);
    (is_lying ? draw_lying : draw_upright)(page, chart, scale_of(chart));
    g_string_append(page->body, "</svg></figure>\n");
}
