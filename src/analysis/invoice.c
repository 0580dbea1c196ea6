/* Money is rounded once, for each account's own jobs. Its lines divide that amount, and whatever
 * lies above it adds such amounts up, so every total on a statement is the sum of its parts. */
#include "analysis/invoice.h"

#include "analysis/combinations.h"
#include "analysis/coverage.h"
#include "analysis/money.h"
#include "analysis/parts.h"
#include "analysis/pieces.h"

#include <math.h>
#include <string.h>

struct sums {
    int64_t runs;
    double held_s[HELD_COUNT];
    struct cost cost;
    double coins;
};

/* One user's runs in one partition. */
struct line {
    const char *user;
    const char *partition;
    struct sums sums;
    double remainder; /* of a coin, that rounding down left */
};

struct statement {
    const char *account;
    struct statement *parent;
    GPtrArray *children;
    GArray *lines;
    struct sums own;
    struct sums all;
};

struct books {
    const struct job_frame *job_frame;
    GHashTable *statements; /* by account */
    struct statement root;
    int decimals;
};

static void sums_add(struct sums *sums, const struct sums *more)
{
    sums->runs += more->runs;
    for (enum held held = 0; held < HELD_COUNT; held++)
        sums->held_s[held] += more->held_s[held];
    cost_add(&sums->cost, more->cost);
    sums->coins += more->coins;
}

static struct statement statement_blank(const char *account, struct statement *parent)
{
    return (struct statement){account, parent, g_ptr_array_new(),
                              g_array_new(false, false, sizeof(struct line))};
}

static void statement_clear(struct statement *statement)
{
    g_ptr_array_unref(statement->children);
    g_array_unref(statement->lines);
}

static void statement_free(void *statement)
{
    statement_clear(statement);
    g_free(statement);
}

static struct statement *statement_of(struct books *books, const char *account)
{
    if (!account)
        return &books->root;
    struct statement *statement = g_hash_table_lookup(books->statements, account);
    if (statement)
        return statement;
    const struct names *names = &books->job_frame->names[BY_ACCOUNT];
    uint32_t parent = job_frame_parent(books->job_frame, names_find(names, account));
    statement = g_new(struct statement, 1);
    *statement = statement_blank(account, statement_of(books, names_text(names, parent)));
    g_ptr_array_add(statement->parent->children, statement);
    g_hash_table_insert(books->statements, (char *)account, statement);
    return statement;
}

/* A job without an account runs under its user's own. */
static void enter_line(struct books *books, const uint32_t *numbers, const struct sums *sums)
{
    const struct names *names = books->job_frame->names;
    const char *account = names_text(&names[BY_ACCOUNT], numbers[0]);
    struct line line = {names_text(&names[BY_USER], numbers[1]),
                        names_text(&names[BY_PARTITION], numbers[2]), *sums};
    struct statement *statement = statement_of(books, account ? account : line.user);
    g_array_append_val(statement->lines, line);
    sums_add(&statement->own, sums);
}

static void enter_runs(struct books *books)
{
    const struct job_frame *job_frame = books->job_frame;
    g_auto(Combinations) lines = combinations_new();
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(struct sums));
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        struct piece_cursor pieces = pieces_of(job_frame, row, NULL);
        struct piece piece;
        if (!pieces_next(&pieces, &piece) || piece.run_s == 0)
            continue;
        struct sums run = {1, .cost = piece_cost(job_frame, &piece)};
        for (enum held held = 0; held < HELD_COUNT; held++)
            run.held_s[held] = row_amount(row, held) * (double)piece.run_s;
        uint32_t line = combinations_index(&lines, row->names[BY_ACCOUNT], row->names[BY_USER],
                                           row->names[BY_PARTITION]);
        g_array_set_size(sums, lines.list->len);
        sums_add(&g_array_index(sums, struct sums, line), &run);
    }
    for (uint32_t line = 0; line < sums->len; line++)
        enter_line(books, combinations_at(&lines, line)->names,
                   &g_array_index(sums, struct sums, line));
}

static int by_names(const void *first, const void *second)
{
    const struct line *a = first;
    const struct line *b = second;
    int order = g_strcmp0(a->user, b->user);
    return order ? order : g_strcmp0(a->partition, b->partition);
}

static int by_falling_remainder(const void *first, const void *second)
{
    double a = ((const struct line *)first)->remainder;
    double b = ((const struct line *)second)->remainder;
    return a != b ? (a < b) - (a > b) : by_names(first, second);
}

static int by_account(const void *a, const void *b)
{
    return strcmp((*(struct statement *const *)a)->account,
                  (*(struct statement *const *)b)->account);
}

/* Each line gets its whole coins, and those that are left go to the largest remainders. */
static void divide_money(const struct books *books, struct statement *statement)
{
    const struct job_frame_setting *setting = &books->job_frame->setting;
    double left = money_to_coins(cost_money(statement->own.cost, setting), books->decimals);
    statement->own.coins = left;
    struct line *lines = (struct line *)statement->lines->data;
    for (guint i = 0; i < statement->lines->len; i++) {
        double coins = cost_money(lines[i].sums.cost, setting) * coins_per_unit(books->decimals);
        lines[i].sums.coins = floor(coins);
        lines[i].remainder = coins - floor(coins);
        left -= floor(coins);
    }
    g_array_sort(statement->lines, by_falling_remainder);
    for (guint i = 0; i < statement->lines->len && i < left; i++)
        lines[i].sums.coins++;
    g_array_sort(statement->lines, by_names);
}

static void roll_up(const struct books *books, struct statement *statement)
{
    divide_money(books, statement);
    statement->all = statement->own;
    g_ptr_array_sort(statement->children, by_account);
    for (guint i = 0; i < statement->children->len; i++) {
        struct statement *child = statement->children->pdata[i];
        roll_up(books, child);
        sums_add(&statement->all, &child->all);
    }
}

static void put_amounts(json_t *out, const char *charge_key, const char *money_key,
                        const struct books *books, const struct sums *sums)
{
    bool has_price = books->job_frame->setting.currency;
    json_put_figure(out, charge_key, sums->cost.charge / MICRO_PER_UNIT);
    json_put_figure(out, money_key,
                    has_price ? sums->coins / coins_per_unit(books->decimals) : NAN);
}

static void put_sums(json_t *out, const struct books *books, const struct sums *sums)
{
    json_put_count(out, "runs", sums->runs);
    for (enum held held = 0; held < HELD_COUNT; held++)
        json_put_figure(out, held_keys[held].hours,
                        sums->held_s[held] / HOUR_S / held_keys[held].unit);
    put_amounts(out, "charge", "money", books, sums);
}

static json_t *describe_lines(const struct books *books, const GArray *lines)
{
    json_t *list = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        json_t *out = json_pack("{so so}", "user", json_text(line->user), "partition",
                                json_text(line->partition));
        put_sums(out, books, &line->sums);
        json_array_append_new(list, out);
    }
    return list;
}

/* Depth first. `department` is NULL under the root. */
static void describe_below(json_t *list, const struct books *books, const struct statement *parent,
                           const char *department)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const struct statement *statement = parent->children->pdata[i];
        const char *top = department ? department : statement->account;
        json_t *out = json_pack("{so so so}", "account", json_text(statement->account), "parent",
                                json_text(parent->account), "department", json_text(top));
        put_sums(out, books, &statement->all);
        put_amounts(out, "own_charge", "own_money", books, &statement->own);
        json_object_set_new(out, "lines", describe_lines(books, statement->lines));
        json_array_append_new(list, out);
        describe_below(list, books, statement, top);
    }
}

/* What may make the statements too low. */
static void put_gaps(json_t *out, const struct job_frame *job_frame)
{
    int64_t running = 0;
    int64_t undated = 0;
    int64_t untimed = 0;
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        running += row->matches && row->ran && row->unfinished && row_last_s(row) != TIME_NONE &&
                   row_last_s(row) < job_frame->setting.until_s;
        undated += row->matches && row->ran && row_last_s(row) == TIME_NONE;
        untimed += row->selected && row->ran_untimed;
    }
    struct span extent = coverage_extent(job_frame);
    int64_t begin_s = coverage_of(job_frame, extent).from_s;
    bool is_late = begin_s > extent.from_s && begin_s > job_frame->setting.from_s + DAY_S;
    json_object_set_new(out, "input_begins", json_seconds(is_late ? begin_s : TIME_NONE));
    json_put_count(out, "running", running);
    json_put_count(out, "undated_runs", undated);
    json_put_count(out, "untimed_runs", untimed);
}

json_t *invoice_of(struct job_frame *job_frame)
{
    struct books books = {
        job_frame, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, statement_free),
        statement_blank(NULL, NULL), currency_decimals(job_frame->setting.currency)};
    enter_runs(&books);
    roll_up(&books, &books.root);
    struct instant_text month = instant_format(job_frame->setting.from_s, job_frame->setting.zone);
    month.text[strlen("2026-02")] = '\0';
    json_t *out = json_pack("{ss}", "month", month.text);
    put_sums(out, &books, &books.root.all);
    put_gaps(out, job_frame);
    put_setting(out, job_frame);
    json_t *accounts = json_array();
    describe_below(accounts, &books, &books.root, NULL);
    json_object_set_new(out, "accounts", accounts);
    statement_clear(&books.root);
    g_hash_table_unref(books.statements);
    return out;
}
