#include "report/html.h"

#include "report/style.h"

#include <math.h>

struct page page_begin(const char *zone_name)
{
    GTimeZone *zone = g_time_zone_new_identifier(zone_name);
    return (struct page){g_string_new(NULL), g_string_new(NULL),
                         zone ? zone : g_time_zone_new_local()};
}

void html(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(markup);
    g_string_append(page->body, printable);
}

static void end_section(struct page *page)
{
    if (page->in_section)
        g_string_append(page->body, "</section>\n");
}

char *page_finish(struct page *page, const char *title, const char *subtitle, int refresh_s)
{
    end_section(page);
    struct page whole = {.body = g_string_new("<!DOCTYPE html>\n")};
    html(&whole,
         "<html lang=\"en\"><head><meta charset=\"utf-8\"><title>%s</title>"
         "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
         "<meta http-equiv=\"Content-Security-Policy\" "
         "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
         "<link rel=\"icon\" href=\"data:,\">",
         title);
    if (refresh_s > 0)
        html(&whole, "<meta http-equiv=\"refresh\" content=\"%d\">", refresh_s);
    html(&whole, "<style>");
    style_append(whole.body);
    html(&whole, "</style></head><body><header><h1>%s</h1><p>%s</p></header>", title, subtitle);
    g_string_append_printf(whole.body, "<nav>%s</nav>\n<main>%s</main></body></html>\n",
                           page->contents->str, page->body->str);
    g_string_free(page->body, true);
    g_string_free(page->contents, true);
    g_time_zone_unref(page->zone);
    return g_string_free(whole.body, false);
}

void page_section(struct page *page, const char *id, const char *heading)
{
    end_section(page);
    page->in_section = true;
    html(page, "<section id=\"%s\"><h2>%s</h2>", id, heading);
    html(&(struct page){.body = page->contents}, "<a href=\"#%s\">%s</a>", id, heading);
}

void page_note(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    html(page, "<p class=\"note\">%s</p>", text);
}

void page_list(struct page *page, GPtrArray *sentences)
{
    if (sentences->len) {
        html(page, "<ul>");
        for (guint i = 0; i < sentences->len; i++)
            html(page, "<li>%s</li>", (const char *)sentences->pdata[i]);
        html(page, "</ul>");
    }
    g_ptr_array_unref(sentences);
}

void page_tile(struct page *page, const char *label, double value, enum figure_kind kind)
{
    if (!isnan(value))
        html(page, "<div class=\"tile\"><b>%s</b>%s</div>", figure_format(value, kind).text, label);
}

static void table_row(struct page *page, const GPtrArray *columns, const json_t *row)
{
    html(page, "<tr>");
    for (guint i = 0; i < columns->len; i++) {
        const struct column *column = columns->pdata[i];
        g_autofree char *cell = column_cell(column, row, page->zone);
        if (column->kind == FIGURE_TEXT)
            html(page, "<td class=\"text\" title=\"%s\">%s</td>", cell, cell);
        else
            html(page, "<td>%s</td>", cell);
    }
    g_string_append(page->body, "</tr>\n");
}

void page_table(struct page *page, const char *caption, const struct column *columns,
                const json_t *rows, size_t most)
{
    size_t count = json_array_size(rows);
    if (count == 0)
        return;
    html(page, "<div class=\"scroll\"><table><caption>%s</caption><thead><tr>", caption);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (const struct column *column = columns; column->key; column++) {
        if (!column_has_values(column, rows))
            continue;
        g_ptr_array_add(shown, (void *)column);
        html(page, "<th scope=\"col\" class=\"%s\">%s</th>",
             column->kind == FIGURE_TEXT ? "text" : "figure", column->heading);
    }
    html(page, "</tr></thead><tbody>");
    for (size_t i = 0; i < MIN(count, most); i++)
        table_row(page, shown, json_array_get(rows, i));
    html(page, "</tbody></table></div>");
    if (count > most)
        page_note(page, "The first %zu of %s.", most, number_format((double)count, 0).text);
}
