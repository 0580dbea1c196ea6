/* A table of balances. The rows of one account add up. */
#include "formats/jobs/cells.h"
#include "formats/jobs/values.h"
#include "formats/pbs/site.h"

#include <string.h>

#define TITLE_LINES_MAX 20

struct columns {
    const char *delimiter;
    int account;
    int balance;
    int credit;
};

/* `names` are in order of preference. -1 if there is none. */
static int column_named(const GPtrArray *headings, const char *const *names)
{
    for (; *names; names++)
        for (guint i = 0; i < headings->len; i++)
            if (slurm_list_has(*names, headings->pdata[i]))
                return (int)i;
    return -1;
}

/* The cells borrow from `cells`. */
static GPtrArray *cut(struct cells *cells, const char *line)
{
    GPtrArray *texts = g_ptr_array_new();
    cells_clear(cells);
    cells_add_line(cells, line, strlen(line));
    for (guint i = 0; i < cells->count; i++)
        g_ptr_array_add(texts, cells_take(cells, i));
    return texts;
}

static bool read_heading(const char *line, struct columns *columns)
{
    for (const char *const *mark = (const char *const[]){",", ";", "|", "\t", NULL}; *mark;
         mark++) {
        struct cells cells = cells_new(*mark, true);
        g_autoptr(GPtrArray) headings = cut(&cells, line);
        *columns = (struct columns){
            *mark,
            column_named(headings,
                         (const char *[]){"Project,Projects", "Account,Accounts", "Name", NULL}),
            /* What is on hold for running jobs has not been spent. */
            column_named(headings, (const char *[]){"Amount", "Balance", NULL}),
            column_named(headings,
                         (const char *[]){"CreditLimit,Credit Limit,Credit_Limit", NULL})};
        cells_release(&cells);
        if (columns->account >= 0 && columns->balance >= 0)
            return true;
    }
    return false;
}

static bool find_heading(char **cursor, struct slurm_place *place, struct columns *columns)
{
    for (char *line; place->line < TITLE_LINES_MAX && (line = slurm_next_line(cursor, place));)
        if (*line != '#' && read_heading(line, columns))
            return true;
    return false;
}

bool gold_is_balances(const char *text)
{
    g_autofree char *start = g_strndup(text, 1 << 16);
    return find_heading(&(char *){start}, &(struct slurm_place){0}, &(struct columns){0});
}

static bool add_amount(struct slurm_site *site, const struct columns *columns,
                       struct slurm_entry *account, const char *key, const char *text,
                       const struct slurm_place *place, GError **error)
{
    /* The delimiter only hints at the decimal mark, so `1,234` and, beside `;`, `1.234` are in
     * doubt. */
    struct plain_number plain;
    const char *digits = text + (*text == '-');
    bool is_clear =
        value_make_plain(&(const char *){digits}, MARK_LIKELY_POINT, &plain, NULL) &&
        value_make_plain(&digits, *columns->delimiter == ';' ? MARK_LIKELY_COMMA : MARK_POINT,
                         &plain, NULL);
    if (!is_clear || strchr(digits, ','))
        return slurm_failure(place, error, "`%.40s` could mean two things; write it like 1234.5",
                             text);
    g_autofree char *amount = g_strconcat(*text == '-' ? "-" : "", digits, NULL);
    return !*text || pbs_set(site, account, key, amount, true, place, error);
}

static bool read_row(struct slurm_site *site, const struct columns *columns, const GPtrArray *row,
                     const struct slurm_place *place, GError **error)
{
    if ((int)row->len <= MAX(MAX(columns->account, columns->balance), columns->credit))
        return slurm_failure(place, error, "the row has fewer columns than the heading");
    const char *name = row->pdata[columns->account];
    if (slurm_list_has("Total,Totals,Sum", name) || slurm_list_has("Total,Totals", row->pdata[0]))
        return true;
    struct slurm_entry *account = pbs_entry(site, "account", name, place, error);
    return account &&
           add_amount(site, columns, account, "Balance", row->pdata[columns->balance], place,
                      error) &&
           (columns->credit < 0 || add_amount(site, columns, account, "CreditLimit",
                                              row->pdata[columns->credit], place, error));
}

bool gold_parse_balances(struct slurm_site *site, const char *text, const char *file,
                         GError **error)
{
    g_autofree char *copy = g_strdup(text);
    char *cursor = copy;
    struct slurm_place place = {slurm_site_keep(site, file), 0};
    struct columns columns;
    if (!find_heading(&cursor, &place, &columns))
        return failure(error, "%s: expected a heading with Account and Balance", file);
    struct cells cells = cells_new(columns.delimiter, true);
    bool ok = true;
    for (char *line; ok && (line = slurm_next_line(&cursor, &place));) {
        g_autoptr(GPtrArray) row = cut(&cells, line);
        ok = !line[strspn(line, " \t,;|\"-")] || *line == '#' ||
             read_row(site, &columns, row, &place, error);
    }
    cells_release(&cells);
    return ok;
}
