#include "branch.h"

#include "bank/outlook.h"

#define STORY(name) static void name(void **state G_GNUC_UNUSED)
#define ANY_ACCOUNT "billing: {price: {currency: RM, amount: 2, per: 1}}"
#define CONDO                                                                                      \
    "billing: {products: {node: {units: 40, valid_for: 100s, from: pool}, gift: {units: 5}}}\n"    \
    "accounts: {pool: {opening_balance: 100}, lab: {credit_limit: 7}}"

static void fund(struct branch *branch, const char *account, int units, int64_t until_s)
{
    assert_true(branch_deposit(branch, account, UNITS(units), TIME_NONE, until_s));
}

static void assert_refused(struct branch *branch, bool taken, const char *cause)
{
    assert_false(taken);
    assert_error_says(&branch->error, cause);
}

static void assert_last_entry(struct branch *branch, enum entry_kind kind, int units,
                              int64_t time_s)
{
    g_autoptr(LedgerEntry) entry = ledger_read(branch->store, ledger_last_id(branch->store));
    assert_int_equal(entry->kind, kind);
    assert_int_equal(entry->amount, UNITS(units));
    assert_int_equal(entry->time_s, time_s);
}

STORY(credit_that_expires_first_is_spent_first_and_leftovers_lapse)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 10, TIME_NEVER);
    fund(b, "lab", 10, 200);
    fund(b, "lab", 10, 100);
    branch_charge(b, 1, "lab", UNITS(13), 0);
    assert_remainders(b, "lab", "7@200 10");
    branch_advance(b, 199);
    assert_int_equal(bank_next_change_s(b->bank), 200);
    branch_advance(b, 5000);
    assert_last_entry(b, ENTRY_LAPSE, 7, 200);
    assert_remainders(b, "lab", "10");
    assert_int_equal(bank_next_change_s(b->bank), TIME_NEVER);
}

STORY(future_credit_counts_from_its_date_and_pays_off_debt)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    assert_true(branch_deposit(b, "lab", UNITS(10), 100, 200));
    branch_charge(b, 1, "lab", UNITS(4), 0);
    assert_remainders(b, "lab", "-4 10@100..200");
    assert_int_equal(bank_funds(b->bank, "lab").balance, UNITS(-4));
    branch_advance(b, 300);
    assert_last_entry(b, ENTRY_LAPSE, 6, 200);
    assert_remainders(b, "lab", "");
}

STORY(a_deposit_whose_time_is_over_pays_for_nothing)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    branch_advance(b, 100);
    branch_charge(b, 1, "lab", UNITS(4), 0);
    fund(b, "lab", 10, 50);
    assert_last_entry(b, ENTRY_LAPSE, 10, 100);
    assert_remainders(b, "lab", "-4");
    assert_audit_passes(b);
}

STORY(held_credit_outlives_its_date_but_only_for_the_run_that_holds_it)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 10, 100);
    fund(b, "lab", 50, TIME_NEVER);
    bank_hold(b->bank, 1, "lab", UNITS(8), b->now_s);
    branch_advance(b, 150);
    assert_remainders(b, "lab", "8@100 50");
    assert_int_equal(bank_funds(b->bank, "lab").available, UNITS(50));

    bank_hold(b->bank, 2, "lab", UNITS(20), b->now_s);
    branch_charge(b, 2, "lab", UNITS(5), 150);
    assert_remainders(b, "lab", "8@100 45");
    branch_charge(b, 1, "lab", UNITS(3), 0);
    assert_last_entry(b, ENTRY_LAPSE, 5, 150);
    assert_remainders(b, "lab", "45");
}

STORY(a_restart_gives_a_later_run_no_claim_to_expired_credit)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 10, 100);
    fund(b, "lab", 50, TIME_NEVER);
    bank_hold(b->bank, 1, "lab", UNITS(8), 0);
    branch_advance(b, 150);
    branch_restart(b, 200);
    bank_hold(b->bank, 1, "lab", UNITS(8), 0);
    bank_hold(b->bank, 2, "lab", UNITS(20), 150);
    bank_end_restore(b->bank);
    branch_charge(b, 1, "lab", UNITS(3), 0);
    assert_last_entry(b, ENTRY_LAPSE, 5, 200);
    assert_remainders(b, "lab", "50");
}

STORY(a_restart_keeps_credit_that_expired_meanwhile_for_its_run)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 10, 100);
    branch_restart(b, 500);
    bank_hold(b->bank, 1, "lab", UNITS(8), 0);
    bank_end_restore(b->bank);
    branch_store(b);
    assert_last_entry(b, ENTRY_LAPSE, 2, 100);
    branch_charge(b, 1, "lab", UNITS(8), 0);
    assert_remainders(b, "lab", "");
}

STORY(a_late_charge_is_dated_at_its_end_as_far_as_the_order_allows)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    branch_advance(b, 500);
    bank_charge(b->bank, &(struct bank_charge){"lab", UNITS(1), 0, 300, .job_id = 1});
    branch_store(b);
    assert_last_entry(b, ENTRY_CHARGE, 1, 300);
    bank_charge(b->bank, &(struct bank_charge){"lab", UNITS(2), 0, 200, .job_id = 2});
    branch_store(b);
    assert_last_entry(b, ENTRY_CHARGE, 2, 300);
}

STORY(a_run_that_ended_before_a_restart_draws_on_what_had_begun_by_its_end)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    assert_true(branch_deposit(b, "lab", UNITS(5), 100, 900));
    assert_true(branch_deposit(b, "lab", UNITS(5), 300, 800));
    branch_restart(b, 500);
    bank_charge(b->bank, &(struct bank_charge){"lab", UNITS(2), 0, 200, .job_id = 1});
    branch_store(b);
    assert_last_entry(b, ENTRY_CHARGE, 2, 200);
    bank_end_restore(b->bank);
    branch_store(b);
    assert_last_entry(b, ENTRY_BEGIN, 5, 300);
    assert_remainders(b, "lab", "5@800 3@900");
}

STORY(a_refund_returns_to_its_deposits_once)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 3, 100);
    fund(b, "lab", 10, 200);
    branch_charge(b, 1, "lab", UNITS(5), 0);
    assert_refused(b, branch_refund(b, 1, UNITS(5) + 1), "was charged 5 units");
    assert_refused(b, branch_refund(b, 1, -1), "above zero");
    assert_refused(b, branch_refund(b, 2, 0), "no charge");
    assert_true(branch_refund(b, 1, UNITS(3)));
    assert_remainders(b, "lab", "1@100 10@200");
    assert_refused(b, branch_refund(b, 1, UNITS(1)), "already");

    branch_charge(b, 1, "lab", UNITS(2), 0); /* it was requeued */
    branch_advance(b, 150);
    assert_true(branch_refund(b, 1, 0));
    assert_last_entry(b, ENTRY_LAPSE, 1, 150);
    assert_remainders(b, "lab", "10@200");
    assert_audit_passes(b);
}

STORY(a_refund_of_paid_off_debt_goes_to_the_deposits_that_paid_it)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    branch_charge(b, 1, "lab", UNITS(10), 0);
    fund(b, "lab", 3, 100);
    fund(b, "lab", 4, 200);
    assert_remainders(b, "lab", "-3");
    assert_true(branch_refund(b, 1, 0));
    assert_remainders(b, "lab", "3@100 4@200");
}

STORY(a_refund_is_at_the_price_of_its_charge)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    branch_charge(b, 1, "lab", UNITS(10), 0);
    branch_set_policy(b, "billing: {price: {currency: EUR, amount: 9, per: 1}}");
    assert_true(branch_refund(b, 1, 0));
    g_autoptr(LedgerEntry) refund = ledger_read(b->store, 2);
    assert_string_equal(refund->currency, "RM");
    assert_near(refund->money_per_unit, 2, 0);
    assert_string_equal(refund->actor, "ops");
}

STORY(a_transfer_keeps_dates_and_respects_holds)
{
    g_autoptr(Branch) b = branch_open(CONDO);
    fund(b, "lab", 5, 100);
    fund(b, "lab", 5, 200);
    bank_hold(b->bank, 1, "lab", UNITS(3), b->now_s);
    assert_int_equal(bank_funds(b->bank, "lab").available, UNITS(14));
    assert_refused(b, branch_transfer(b, "lab", "pool", UNITS(8)), "can give 7 units");
    assert_refused(b, branch_transfer(b, "lab", "lab", 1), "itself");
    assert_refused(b, branch_transfer(b, "lab", "pol", 1), "did you mean `pool`");
    assert_true(branch_transfer(b, "lab", "pool", UNITS(7)));
    assert_remainders(b, "pool", "5@100 2@200 100");
    assert_remainders(b, "lab", "3@200");
}

STORY(a_purchase_comes_out_of_the_pool_with_its_own_term)
{
    g_autoptr(Branch) b = branch_open(CONDO);
    branch_advance(b, 10);
    assert_true(branch_purchase(b, "lab", "node", 2));
    assert_refused(b, branch_purchase(b, "lab", "node", 1), "pool can give 20 units, not 40");
    assert_refused(b, branch_purchase(b, "lab", "rack", 1), "has node, gift");
    assert_refused(b, branch_purchase(b, "lab", "gift", INT64_MAX), "too large");
    assert_true(branch_purchase(b, "lab", "gift", 1));
    assert_remainders(b, "lab", "80@110 5");
    assert_remainders(b, "pool", "20");
}

STORY(an_opening_balance_is_credited_once_ever)
{
    g_autoptr(Branch) b = branch_open(CONDO);
    branch_charge(b, 1, "pool", UNITS(100), 0);
    branch_set_policy(b, "accounts: {lab: {}}");
    branch_set_policy(b, "accounts: {pool: {opening_balance: 500}}");
    branch_restart(b, 10);
    assert_remainders(b, "pool", "");
}

STORY(amounts_are_exact_from_a_cpu_second_to_the_largest)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    micro_units three_years = UNITS(INT64_C(92000) * 1000 * 3 * 8760);
    assert_true(branch_deposit(b, "lab", three_years, TIME_NONE, TIME_NEVER));
    branch_charge(b, 1, "lab", 278, 0);
    assert_remainders(b, "lab", "2417759999999.999722");
    assert_refused(b, branch_deposit(b, "lab", three_years * 3, 50, TIME_NEVER), "too large");

    assert_int_equal(branch_charge(b, 2, "poor", MICRO_UNITS_MAX - 5, 0), MICRO_UNITS_MAX - 5);
    assert_int_equal(branch_charge(b, 3, "poor", 9, 0), 5);
    bank_hold(b->bank, 4, "poor", MICRO_UNITS_MAX, b->now_s);
    assert_int_equal(bank_funds(b->bank, "poor").available, -MICRO_UNITS_MAX);
    assert_audit_passes(b);
}

STORY(a_copy_leaves_the_bank_alone)
{
    g_autoptr(Branch) b = branch_open(CONDO);
    bank_hold(b->bank, 1, "pool", UNITS(30), b->now_s);
    g_autoptr(Bank) copy = bank_copy(b->bank);
    assert_int_equal(bank_funds(copy, "pool").available, UNITS(70));
    bank_charge(copy, &(struct bank_charge){"pool", UNITS(10), .job_id = 1});
    assert_int_equal(bank_funds(copy, "pool").available, UNITS(90));
    assert_int_equal(bank_funds(b->bank, "pool").available, UNITS(70));
}

STORY(running_out_follows_the_rate_and_the_dates)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 500, 100);
    fund(b, "lab", 50, TIME_NEVER);
    assert_int_equal(bank_runs_out_s(b->bank, "lab", 0, 0), TIME_NEVER);
    assert_int_equal(bank_runs_out_s(b->bank, "lab", 1e6, 0), 150);
    assert_true(branch_deposit(b, "lab", UNITS(30), 120, 130));
    assert_true(branch_deposit(b, "lab", UNITS(30), 900, TIME_NEVER));
    assert_int_equal(bank_runs_out_s(b->bank, "lab", 1e6, 0), 160);
    assert_int_equal(bank_runs_out_s(b->bank, "nobody", 1e6, 7), 7);
}

STORY(a_balance_is_low_at_a_tenth_of_its_funding_and_at_zero)
{
    g_autoptr(Branch) b = branch_open(ANY_ACCOUNT);
    fund(b, "lab", 100, TIME_NEVER);
    const int charges[] = {89, 1, 5, 5, 1};
    const bool told[] = {false, true, false, true, false};
    for (int i = 0; i < 5; i++) {
        b->low_account = NULL;
        branch_charge(b, i + 1, "lab", UNITS(charges[i]), 0);
        assert_int_equal(b->low_account != NULL, told[i]);
    }
}

int run_story_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credit_that_expires_first_is_spent_first_and_leftovers_lapse),
        cmocka_unit_test(future_credit_counts_from_its_date_and_pays_off_debt),
        cmocka_unit_test(a_deposit_whose_time_is_over_pays_for_nothing),
        cmocka_unit_test(held_credit_outlives_its_date_but_only_for_the_run_that_holds_it),
        cmocka_unit_test(a_restart_gives_a_later_run_no_claim_to_expired_credit),
        cmocka_unit_test(a_restart_keeps_credit_that_expired_meanwhile_for_its_run),
        cmocka_unit_test(a_late_charge_is_dated_at_its_end_as_far_as_the_order_allows),
        cmocka_unit_test(a_run_that_ended_before_a_restart_draws_on_what_had_begun_by_its_end),
        cmocka_unit_test(a_refund_returns_to_its_deposits_once),
        cmocka_unit_test(a_refund_of_paid_off_debt_goes_to_the_deposits_that_paid_it),
        cmocka_unit_test(a_refund_is_at_the_price_of_its_charge),
        cmocka_unit_test(a_transfer_keeps_dates_and_respects_holds),
        cmocka_unit_test(a_purchase_comes_out_of_the_pool_with_its_own_term),
        cmocka_unit_test(an_opening_balance_is_credited_once_ever),
        cmocka_unit_test(amounts_are_exact_from_a_cpu_second_to_the_largest),
        cmocka_unit_test(a_copy_leaves_the_bank_alone),
        cmocka_unit_test(running_out_follows_the_rate_and_the_dates),
        cmocka_unit_test(a_balance_is_low_at_a_tenth_of_its_funding_and_at_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
