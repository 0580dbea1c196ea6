/* Charts as inline SVG. Places across are percentages and text has a fixed size, so one drawing
 * reads well at any width. Values show on hover, or on a tap. */
#pragma once

#include "report/html.h"

#define SERIES_MAX 9

enum colour {
    COLOUR_BLUE,
    COLOUR_ORANGE,
    COLOUR_GREEN,
    COLOUR_RED,
    COLOUR_SKY,
    COLOUR_PINK,
    COLOUR_GREY,
    COLOUR_INK,
    COLOUR_FAINT,
};

enum chart_kind {
    CHART_COLUMNS, /* stacked */
    CHART_LINES,
    CHART_AREA,      /* lines, the first of them filled */
    CHART_BARS,      /* stacked and lying, each under its label */
    CHART_INTERVALS, /* the same, but the first series is an offset that is not drawn */
};

struct series {
    const char *name; /* NULL: there is no more series */
    enum colour colour;
    double *values; /* one for each point; NaN: none */
};

typedef struct chart {
    enum chart_kind kind;
    const char *title;
    const char *point_title; /* of the axis along which the points lie */
    const char *value_title;
    enum figure_kind value_kind;
    double top; /* the value axis reaches at least this */
    struct series series[SERIES_MAX + 1];

    size_t count;
    char **labels;  /* short, for the axis */
    char **details; /* for the hover text; beside a bar, its figure */
    double *marks;  /* a stroke across each bar; NaN: none */
    const char *mark_name;
} Chart;

/* Makes room for so many points, once the fields above `count` are set but for the series. */
void chart_allocate(struct chart *chart, size_t count);
/* Returns the new series' values, which start as NaN. `name` is borrowed. */
double *chart_add_series(struct chart *chart, const char *name, enum colour colour);
/* Copies the texts. */
void chart_name_point(struct chart *chart, size_t point, const char *label, const char *detail);
void chart_clear(struct chart *chart);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chart, chart_clear)

/* Nothing, for a chart with no points. */
void page_chart(struct page *page, const struct chart *chart);
