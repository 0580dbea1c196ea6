#include "base/calendar.h"
#include "base/hostlist.h"
#include "base/ladder.h"
#include "base/min_heap.h"
#include "base/size.h"
#include "base/table.h"
#include "base/text.h"
#include "model/units.h"
#include "support/check.h"

static void durations_are_read_in_every_spelling(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        int64_t duration_s;
    } rows[] = {{"90s", 90},      {"1.5h", 5400},      {"1d2h", 93600},          {"30:00", 1800},
                {"2-12", 216000}, {"1-2:30", 95400},   {"1-2:3:4", 93784},       {"0", 0},
                {"0.1s", 1},      {"12:00:00", 43200}, {"UNLIMITED", TIME_NEVER}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int64_t duration_s = -1;
        assert_true(duration_parse(rows[i].text, 0, &duration_s, NULL));
        assert_int_equal(duration_s, rows[i].duration_s);
        assert_true(duration_parse(duration_format(duration_s).text, 0, &duration_s, NULL));
        assert_int_equal(duration_s, rows[i].duration_s);
    }
    static const char *const wrong[] = {"",   "90",  "1x",      "-5s",  "1h1d",    "h",
                                        "1-", ":30", "1:2:3:4", "1e9s", "999999d", "1h30"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(duration_parse(wrong[i], 0, &(int64_t){0}, NULL));
}

static void sizes_are_binary_and_rounded_up(void **state G_GNUC_UNUSED)
{
    int64_t size_mib = 0;
    assert_true(size_parse("1.5G", &size_mib, NULL) && size_mib == 1536);
    assert_true(size_parse("1500K", &size_mib, NULL) && size_mib == 2);
    assert_true(size_parse("2TiB", &size_mib, NULL) && size_mib == 2097152);
    assert_string_equal(size_format(1536).text, "1.5G");
    static const char *const wrong[] = {"", "G", "-1", "1e3", "10X", "1.2.3G", "0x10", "9999P"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(size_parse(wrong[i], &size_mib, NULL));
}

static void dates_follow_the_zone_through_clock_changes(void **state G_GNUC_UNUSED)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("America/New_York");
    int64_t time_s = 0;
    assert_true(instant_parse("2026-03-08 01:30", zone, &time_s, NULL));
    assert_int_equal(time_s, 1772951400);
    assert_string_equal(instant_format(time_s + HOUR_S, zone).text, "2026-03-08T03:30:00");
    int64_t day = calendar_day(time_s, zone);
    assert_int_equal(calendar_weekday(day), 6);
    assert_int_equal(calendar_instant(day, 9000, zone), time_s + 1800);
    assert_false(instant_parse("2026-02-30", zone, &time_s, NULL));
    assert_false(instant_parse("1772951400000", zone, &time_s, NULL));
}

static void host_lists_expand_and_fold_again(void **state G_GNUC_UNUSED)
{
    static const char *const lists[] = {"gpu[01-04,09],login", "n[8-11]", "n[099-100]",
                                        "r1n[1-2],r2n[1-2]", "a,b1"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GPtrArray) names = hostlist_expand(lists[i], NULL);
        g_autoptr(GString) folded = g_string_new(NULL);
        hostlist_append(folded, (const char *const *)names->pdata, names->len);
        assert_string_equal(folded->str, lists[i]);
    }
    g_autoptr(GPtrArray) grid = hostlist_expand("r[1-2]n[01-03]", NULL);
    assert_string_equal(grid->pdata[4], "r2n02");
    static const char *const wrong[] = {"", "a,,b", "n[3-1]", "n[1-2", "n[]", "n;1", "n]"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_null(hostlist_expand(wrong[i], NULL));
}

static void tables_align_and_keep_escape_codes_off_the_terminal(void **state G_GNUC_UNUSED)
{
    g_autoptr(Table) table = table_new("NAME|CPUS>|NOTE");
    table_cell(table, "%s", "\033[2J\xff");
    table_cell(table, "%s", number_format(1437.5, 2).text);
    table_cell(table, "%s", "");
    g_autofree char *text = table_render(table);
    assert_string_equal(text, "NAME            CPUS  NOTE\n"
                              "\\x1b[2J\\xff  1,437.5\n");
}

static void the_nearest_spelling_is_offered_only_if_close(void **state G_GNUC_UNUSED)
{
    static const char *const keys[] = {"nodes", "partitions", "priority", NULL};
    assert_string_equal(text_nearest("partitoins", keys), "partitions");
    assert_null(text_nearest("zebra", keys));
}

static void units_are_exact_from_a_second_to_a_large_cluster_s_years(void **state G_GNUC_UNUSED)
{
    micro_units amount = 0;
    assert_true(units_for_time(1, 1, &amount) && amount == 278);
    assert_true(units_for_time(92000.0 * 1000, 3 * YEAR_S + 1, &amount));
    assert_string_equal(units_format(amount).text, "2417760025555.555556");
    assert_false(units_for_time(92000.0 * 1000, 30 * YEAR_S, &amount));
    assert_true(units_parse("0.25000000", &amount, NULL) && amount == 250000);
    static const char *const wrong[] = {"", ".", "-1", "1e3", "0.0000001", "9223372036855", "nan"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(units_parse(wrong[i], &amount, NULL));
}

static void a_min_heap_gives_what_is_due_in_order(void **state G_GNUC_UNUSED)
{
    struct min_heap min_heap = {0};
    for (int i = 0; i < 100; i++)
        min_heap_add(&min_heap, i * 37 % 100 / 2, i * 37 % 100, NULL);
    int64_t count = 0;
    for (struct min_heap_entry entry; min_heap_take(&min_heap, 39, &entry); count++)
        assert_int_equal(entry.tie, count);
    assert_int_equal(count, 80);
    min_heap_release(&min_heap);
}

static void check_ladder(const struct rung *rungs, int count)
{
    const struct rung *rung = rungs;
    while (rung->above)
        rung = rung->above;
    for (int32_t weight = 0; rung; weight += rung->weight, rung = rung->below, count--) {
        assert_int_equal(rung_weight_above(rung), weight);
        assert_true(!rung->below ||
                    (rung->below->score <= rung->score && rung->below->above == rung));
    }
    assert_int_equal(count, 0);
}

static void a_ladder_keeps_its_order_and_its_sums(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct ladder ladder = {0};
    struct rung rungs[200];
    for (int count = 1; count <= (int)G_N_ELEMENTS(rungs); count++) {
        ladder_add(&ladder, &rungs[count - 1], g_rand_int_range(random, 0, 50), count % 3);
        for (int i = 0; i < 10; i++) {
            struct rung *rung = &rungs[g_rand_int_range(random, 0, count)];
            ladder_move(&ladder, rung, g_rand_int_range(random, 0, 50));
            rung_add_weight(rung, g_rand_int_range(random, 0, 4) - rung->weight);
            check_ladder(rungs, count);
        }
    }
}

/* As new users come, each with the highest merit so far. */
static void a_ladder_stays_shallow_when_scores_come_in_order(void **state G_GNUC_UNUSED)
{
    enum {
        COUNT = 100000
    };
    g_autofree struct rung *rungs = g_new(struct rung, COUNT);
    struct ladder ladder = {0};
    for (int i = 0; i < COUNT; i++)
        ladder_add(&ladder, &rungs[i], i, 1);
    for (int i = 0; i < COUNT; i++) {
        int depth = 0;
        for (const struct rung *rung = &rungs[i]; rung; rung = rung->parent)
            depth++;
        assert_in_range(depth, 1, 60);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read_in_every_spelling),
        cmocka_unit_test(sizes_are_binary_and_rounded_up),
        cmocka_unit_test(dates_follow_the_zone_through_clock_changes),
        cmocka_unit_test(host_lists_expand_and_fold_again),
        cmocka_unit_test(tables_align_and_keep_escape_codes_off_the_terminal),
        cmocka_unit_test(the_nearest_spelling_is_offered_only_if_close),
        cmocka_unit_test(units_are_exact_from_a_second_to_a_large_cluster_s_years),
        cmocka_unit_test(a_min_heap_gives_what_is_due_in_order),
        cmocka_unit_test(a_ladder_keeps_its_order_and_its_sums),
        cmocka_unit_test(a_ladder_stays_shallow_when_scores_come_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
