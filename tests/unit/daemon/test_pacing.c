#include "daemon/pacing.h"
#include "support/check.h"

#define MS INT64_C(1000)

/* A loop whose only use of time is its rounds. */
struct bench {
    struct pacing pacing;
    int64_t now_us;
    int64_t longest_round_us;
    int passes;
    int reads;
};

static void run_round(struct bench *bench, int64_t write_us, int64_t pass_us, int64_t read_us)
{
    struct pacing *pacing = &bench->pacing;
    int64_t began_us = bench->now_us;
    pacing_begin_round(pacing, began_us, began_us);
    bench->now_us += write_us;
    if (pacing_allows_pass(pacing, bench->now_us, bench->now_us, write_us > 0)) {
        bench->now_us += pass_us;
        bench->passes++;
    }
    if (pacing_allows_readers(pacing, bench->now_us, read_us > 0) && read_us > 0) {
        assert_true(bench->passes > bench->reads);
        bench->now_us += read_us;
        bench->reads++;
    }
    pacing_end_round(pacing, bench->now_us, bench->now_us, write_us > 0);
    bench->longest_round_us = MAX(bench->longest_round_us, bench->now_us - began_us);
}

static struct bench run_rounds(int64_t write_us, int64_t pass_us, int64_t read_us)
{
    struct bench bench = {0};
    for (int i = 0; i < 1000; i++)
        run_round(&bench, write_us, pass_us, read_us);
    return bench;
}

static void cheap_rounds_are_whole(void **state G_GNUC_UNUSED)
{
    struct bench bench = run_rounds(MS, 5 * MS, 5 * MS);
    assert_int_equal(bench.passes, 1000);
    assert_int_equal(bench.reads, 1000);
}

/* As a client does who changes a long array: its next piece comes a round after its answer. */
static struct bench run_pieces(int64_t write_us, int64_t pass_us, int64_t read_us)
{
    struct bench bench = {0};
    for (int i = 0; i < 1000; i++) {
        run_round(&bench, i % 2 ? write_us : 0, pass_us, read_us);
        bench.now_us += pacing_rest_us(&bench.pacing, bench.now_us);
    }
    return bench;
}

static void a_dear_pass_shares_no_round_with_a_write(void **state G_GNUC_UNUSED)
{
    struct bench bench = run_pieces(10 * MS, 50 * MS, 0);
    assert_int_equal(bench.longest_round_us, 50 * MS);
    assert_int_equal(bench.passes, 500);
}

static void no_round_has_two_dear_parts(void **state G_GNUC_UNUSED)
{
    struct bench bench = run_rounds(10 * MS, 50 * MS, 60 * MS);
    assert_int_equal(bench.longest_round_us, 70 * MS);
    assert_true(bench.passes >= bench.now_us / (1300 * MS));
    assert_in_range(bench.reads, bench.passes - 1, bench.passes);
}

static void dear_writes_starve_nothing(void **state G_GNUC_UNUSED)
{
    struct bench bench = run_rounds(30 * MS, 50 * MS, 5 * MS);
    assert_true(bench.reads >= bench.now_us / (1300 * MS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cheap_rounds_are_whole),
                                       cmocka_unit_test(a_dear_pass_shares_no_round_with_a_write),
                                       cmocka_unit_test(no_round_has_two_dear_parts),
                                       cmocka_unit_test(dear_writes_starve_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
