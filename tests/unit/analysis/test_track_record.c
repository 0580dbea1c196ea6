/* Ranges from a record whose errors are known. */
#include "analysis/track_record.h"

#include "support/check.h"

#include <math.h>

static struct estimated_start estimate_of(int64_t wait_s, int64_t cpus)
{
    return (struct estimated_start){DAY_S, DAY_S + wait_s, 0, cpus, HOUR_S};
}

/* Returns whether the range held. */
static bool put_to_the_test(struct track_record *record, struct estimated_start estimate,
                            int64_t wait_s)
{
    struct start_sample sample = {1, estimate, track_record_range(record, &estimate),
                                  estimate.from_s + wait_s};
    assert_true(estimate.from_s <= sample.range.earliest_s);
    assert_in_range(sample.range.likely_s, sample.range.earliest_s, sample.range.latest_s);
    track_record_restore(record, &sample);
    return start_sample_is_covered(&sample);
}

static void without_a_record_the_range_is_wide(void **state G_GNUC_UNUSED)
{
    g_autoptr(TrackRecord) record = track_record_new();
    struct estimated_start estimate = estimate_of(HOUR_S, 1);
    for (int i = 0; i < 9; i++)
        put_to_the_test(record, estimate, HOUR_S);
    struct start_range range = track_record_range(record, &estimate);
    assert_false(range.is_learnt);
    assert_int_equal(range.earliest_s, DAY_S);
    assert_int_equal(range.likely_s, DAY_S + HOUR_S);
    assert_int_equal(range.latest_s, DAY_S + 2 * HOUR_S + 10 * MINUTE_S);
}

static void a_job_errs_as_its_like_did(void **state G_GNUC_UNUSED)
{
    g_autoptr(TrackRecord) record = track_record_new();
    struct estimated_start narrow = estimate_of(HOUR_S, 1);
    struct estimated_start wide = estimate_of(HOUR_S, 1024);
    for (int i = 0; i < 100; i++) {
        put_to_the_test(record, narrow, 10 * MINUTE_S);
        put_to_the_test(record, wide, 5 * HOUR_S);
    }
    assert_true(track_record_range(record, &narrow).is_learnt);
    assert_int_equal(track_record_range(record, &narrow).latest_s, DAY_S + 10 * MINUTE_S);
    assert_int_equal(track_record_range(record, &wide).earliest_s, DAY_S + 5 * HOUR_S);
}

static void the_range_lies_where_most_starts_do(void **state G_GNUC_UNUSED)
{
    g_autoptr(TrackRecord) record = track_record_new();
    struct estimated_start estimate = estimate_of(HOUR_S, 1);
    for (int i = 0; i < 60; i++)
        track_record_restore(
            record, &(struct start_sample){1, estimate,
                                           .start_s = DAY_S + (i % 6 ? HOUR_S + i : 9 * HOUR_S)});
    assert_in_range(track_record_range(record, &estimate).latest_s, DAY_S + HOUR_S,
                    DAY_S + HOUR_S + MINUTE_S);
}

static void four_in_five_are_covered_while_the_errors_drift(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 1; seed <= 3; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(TrackRecord) record = track_record_new();
        int covered = 0;
        for (int i = 0; i < 2000; i++) {
            double wait_s = exp(g_rand_double_range(random, 5, 11));
            double factor = exp(sin(i / 100.0) + pow(g_rand_double_range(random, -1, 1.5), 3));
            covered += put_to_the_test(
                record, estimate_of((int64_t)wait_s, 1 << g_rand_int_range(random, 0, 8)),
                (int64_t)(wait_s * factor));
        }
        assert_in_range(covered, 1540, 1660);
        g_autoptr(GArray) kept = track_record_samples(record, 0);
        assert_int_equal(kept->len, 1000);
    }
}

static void only_a_job_that_starts_is_learnt_from(void **state G_GNUC_UNUSED)
{
    g_autoptr(TrackRecord) record = track_record_new();
    for (int64_t job_id = 1; job_id <= 3; job_id++)
        track_record_restore(record, &(struct start_sample){job_id, estimate_of(HOUR_S, job_id),
                                                            .start_s = TIME_NONE});
    track_record_settle(record, 1, TIME_NONE);
    track_record_settle(record, 3, 2 * DAY_S);
    assert_null(track_record_following(record, 1));
    assert_int_equal(track_record_following(record, 2)->cpus, 2);
    g_autoptr(GArray) samples = track_record_samples(record, 0);
    assert_int_equal(samples->len, 2);
    assert_int_equal(g_array_index(samples, struct start_sample, 0).job_id, 3);
    assert_int_equal(g_array_index(samples, struct start_sample, 0).start_s, 2 * DAY_S);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_record_the_range_is_wide),
        cmocka_unit_test(a_job_errs_as_its_like_did),
        cmocka_unit_test(the_range_lies_where_most_starts_do),
        cmocka_unit_test(four_in_five_are_covered_while_the_errors_drift),
        cmocka_unit_test(only_a_job_that_starts_is_learnt_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
