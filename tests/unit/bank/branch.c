#include "branch.h"

#include "formats/policy_file.h"
#include "store/ledger_audit.h"

#include <inttypes.h>

struct branch *branch_open(const char *policy_text)
{
    struct branch *branch = g_new0(struct branch, 1);
    branch->store = store_open(":memory:", NULL);
    assert_non_null(branch->store);
    branch->bank = bank_new();
    branch_set_policy(branch, policy_text);
    return branch;
}

void branch_close(struct branch *branch)
{
    bank_free(branch->bank);
    store_close(branch->store);
    policy_unref(branch->policy);
    g_clear_error(&branch->error);
    g_free(branch);
}

void branch_set_policy(struct branch *branch, const char *policy_text)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&branch->policy, policy_unref);
    branch->policy = policy_from_text(policy_text, NULL, &error);
    if (error)
        fail_msg("%s", error->message);
    bank_set_policy(branch->bank, branch->policy, branch->now_s);
    branch_store(branch);
}

void branch_store(struct branch *branch)
{
    for (struct ledger_entry *entry; (entry = bank_take_entry(branch->bank));) {
        ledger_append(branch->store, entry);
        const char *low = ledger_low_account(branch->store, entry);
        if (low)
            branch->low_account = g_intern_string(low);
        ledger_entry_free(entry);
    }
    g_autoptr(GError) error = NULL;
    if (!store_check(branch->store, &error))
        fail_msg("%s", error->message);
}

void branch_advance(struct branch *branch, int64_t now_s)
{
    branch->now_s = now_s;
    bank_advance(branch->bank, now_s);
    branch_store(branch);
}

void branch_restart(struct branch *branch, int64_t now_s)
{
    bank_free(branch->bank);
    branch->bank = bank_new();
    assert_true(ledger_restore(branch->store, branch->bank, NULL));
    bank_set_policy(branch->bank, branch->policy, now_s);
    branch_advance(branch, now_s);
}

bool branch_order(struct branch *branch, struct bank_order order)
{
    order.actor = "ops";
    g_clear_error(&branch->error);
    bool taken = bank_apply(branch->bank, &order, &branch->error);
    if (!taken)
        assert_null(bank_take_entry(branch->bank));
    branch_store(branch);
    return taken;
}

bool branch_deposit(struct branch *branch, const char *account, micro_units amount, int64_t from_s,
                    int64_t until_s)
{
    return branch_order(branch,
                        (struct bank_order){ORDER_DEPOSIT, .account = account, .amount = amount,
                                            .from_s = from_s, .until_s = until_s});
}

bool branch_transfer(struct branch *branch, const char *source, const char *account,
                     micro_units amount)
{
    return branch_order(branch, (struct bank_order){ORDER_TRANSFER, .account = account,
                                                    .source = source, .amount = amount});
}

bool branch_purchase(struct branch *branch, const char *account, const char *product, int64_t count)
{
    return branch_order(branch, (struct bank_order){ORDER_PURCHASE, .account = account,
                                                    .product = product, .count = count});
}

bool branch_refund(struct branch *branch, int64_t job_id, micro_units amount)
{
    g_autoptr(StoredHistory) stored = ledger_job_history(branch->store, job_id);
    return branch_order(branch,
                        (struct bank_order){ORDER_REFUND, .amount = amount, .job_id = job_id,
                                            .whole = amount == 0, .history = stored->history});
}

micro_units branch_charge(struct branch *branch, int64_t job_id, const char *payer,
                          micro_units amount, int64_t start_s)
{
    g_autoptr(Rows) runs = store_query(branch->store, "SELECT count(*) FROM runs WHERE job_id = ?",
                                       SQL_INTEGER(job_id));
    assert_true(rows_next(runs));
    struct bank_charge charge = {payer, amount, start_s, branch->now_s, job_id, .user = "ada"};
    charge.run_number = (int32_t)rows_integer(runs, 0) + 1;
    micro_units charged = bank_charge(branch->bank, &charge);
    store_run(branch->store,
              "INSERT INTO runs (job_id, number, start_s, time_limit_s, payment, payer, end_s,"
              " state, charge) VALUES (?, ?, ?, 0, 'postpaid', ?, ?, 'COMPLETED', ?)",
              SQL_INTEGER(job_id), SQL_INTEGER(charge.run_number), SQL_INTEGER(start_s),
              SQL_TEXT(payer), SQL_INTEGER(branch->now_s), SQL_INTEGER(charged));
    branch_store(branch);
    return charged;
}

void assert_remainders(const struct branch *branch, const char *account, const char *expected)
{
    g_autoptr(GArray) remainders = bank_remainders(branch->bank, account);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < remainders->len; i++) {
        const struct posting *left = &g_array_index(remainders, struct posting, i);
        g_string_append_printf(text, "%s%s", i ? " " : "", units_format(left->amount).text);
        if (left->from_s != TIME_NONE)
            g_string_append_printf(text, "@%" PRId64 "..", left->from_s);
        if (left->until_s != TIME_NEVER)
            g_string_append_printf(text, "%s%" PRId64, left->from_s == TIME_NONE ? "@" : "",
                                   left->until_s);
    }
    assert_string_equal(text->str, expected);
}

void assert_audit_passes(const struct branch *branch)
{
    g_autoptr(Json) report = json_object();
    ledger_audit_scheduler(branch->store, branch->bank, report);
    ledger_audit_history(branch->store, report);
    assert_true(store_check(branch->store, NULL));
    if (!json_flag_at(report, "ok"))
        fail_msg("%s",
                 json_string_value(json_array_get(json_object_get(report, "differences"), 0)));
}

int main(void)
{
    return run_story_tests() + run_property_tests();
}
