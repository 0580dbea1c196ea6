#include "report/html.h"

#include "page_parts.h"

#include <math.h>

/* page.css hides the rows after these. A table is folded only if that spares a few. */
#define ROWS_IN_SIGHT 15
#define FOLDED_ABOVE 24
/* A longer text may be broken into lines, so that it leaves room for figures on a phone. */
#define LONG_TEXT 18

struct page page_begin(const char *zone_name)
{
    GTimeZone *zone = g_time_zone_new_identifier(zone_name);
    return (struct page){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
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

/* What lets a browser run the page's own script, and no other. Free with g_free. */
static char *script_permission(const char *script)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)script, -1);
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *hash = g_base64_encode(digest, length);
    return g_strdup_printf("; script-src 'sha256-%s'", hash);
}

char *page_finish(struct page *page, const char *title, const char *subtitle, int refresh_s)
{
    end_section(page);
    struct page whole = {.body = g_string_new("<!DOCTYPE html>\n")};
    bool is_live = refresh_s > 0;
    const char *script = is_live ? LIVE_SCRIPT_TEXT : PAGE_SCRIPT_TEXT;
    g_autofree char *permission = script_permission(script);
    html(&whole,
         "<html lang=\"en\"><head><meta charset=\"utf-8\"><title>%s</title>"
         "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
         "<meta http-equiv=\"Content-Security-Policy\" "
         "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:%s%s\">"
         "<link rel=\"icon\" href=\"data:,\">",
         title, permission, is_live ? "; connect-src 'self'; base-uri 'none'" : "");
    if (is_live)
        html(&whole, "<noscript><meta http-equiv=\"refresh\" content=\"%d\"></noscript>",
             refresh_s);
    g_string_append_printf(whole.body, "<style>%s%s</style></head>", PAGE_STYLE_TEXT,
                           is_live ? LIVE_STYLE_TEXT : "");
    html(&whole, "<body><header><h1>%s</h1><p>%s</p></header>", title, subtitle);
    g_string_append_printf(whole.body, "%s<nav>%s</nav>\n<main>%s</main>", page->conclusion->str,
                           page->contents->str, page->body->str);
    g_string_append_printf(whole.body, "<script type=\"module\">%s</script>", script);
    g_string_append(whole.body, "</body></html>\n");
    g_string_free(page->conclusion, true);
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

void page_conclusion(struct page *page, GPtrArray *sentences)
{
    struct page top = {.body = page->conclusion};
    html(&top, "<section id=\"findings\" aria-label=\"Findings\">");
    if (sentences->len) {
        html(&top, "<p class=\"lead\">%s</p>", (const char *)sentences->pdata[0]);
        g_ptr_array_remove_index(sentences, 0);
    }
    page_list(&top, sentences);
    html(&top, "</section>");
}

void page_data(struct page *page, const char *id, const json_t *data)
{
    html(page, "<script type=\"application/json\" id=\"%s\">", id);
    g_autofree char *text = json_to_text(data);
    /* `<` occurs only in strings, where it could end the element. */
    for (const char *at = text; *at; at++) {
        if (*at == '<')
            g_string_append(page->body, "\\u003c");
        else
            g_string_append_c(page->body, *at);
    }
    html(page, "</script>");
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
            html(page, "<td class=\"text%s\">%s</td>",
                 g_utf8_strlen(cell, -1) > LONG_TEXT ? " long" : "", cell);
        else
            html(page, "<td>%s</td>", cell);
    }
    g_string_append(page->body, "</tr>\n");
}

static void write_table(struct page *page, const char *caption, const struct column *columns,
                        const json_t *rows, size_t count)
{
    html(page, "<h4>%s</h4><div class=\"scroll\"><table aria-label=\"%s\"><thead><tr>", caption,
         caption);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (const struct column *column = columns; column->key; column++) {
        if (!column_has_values(column, rows))
            continue;
        g_ptr_array_add(shown, (void *)column);
        html(page, "<th scope=\"col\" class=\"%s\" data-key=\"%s\">%s</th>",
             column->kind == FIGURE_TEXT ? "text" : "figure", column->key, column->heading);
    }
    html(page, "</tr></thead><tbody>");
    for (size_t i = 0; i < count; i++)
        table_row(page, shown, json_array_get(rows, i));
    html(page, "</tbody></table></div>");
}

void page_whole_table(struct page *page, const char *caption, const struct column *columns,
                      const json_t *rows)
{
    if (json_array_size(rows) == 0)
        return;
    html(page, "<div class=\"table\">");
    write_table(page, caption, columns, rows, json_array_size(rows));
    html(page, "</div>");
}

void page_table(struct page *page, const char *caption, const struct column *columns,
                const json_t *rows, size_t most)
{
    size_t count = MIN(json_array_size(rows), most);
    if (count == 0)
        return;
    bool is_long = count > FOLDED_ABOVE;
    html(page, "<div class=\"table\">");
    if (is_long)
        html(page, "<input type=\"checkbox\" class=\"unfold\" id=\"all-%u\">", ++page->long_tables);
    write_table(page, caption, columns, rows, count);
    if (is_long)
        html(page,
             "<label for=\"all-%u\"><span class=\"folded\">The first %d of %s. <u>Show "
             "all</u></span>"
             "<span class=\"unfolded\"><u>Show fewer</u></span></label>",
             page->long_tables, ROWS_IN_SIGHT, number_format((double)count, 0).text);
    if (json_array_size(rows) > count)
        page_note(page, "This page has only the first %s of %s; --json has them all.",
                  number_format((double)count, 0).text,
                  number_format((double)json_array_size(rows), 0).text);
    html(page, "</div>");
}
