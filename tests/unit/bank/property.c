/* Random orders, runs and restarts, against a count of its own of what came in and went out. */
#include "branch.h"

#include "support/seeds.h"

#define STEP_COUNT 150
#define MOST_RUNS 6

static const char *const ACCOUNTS[] = {"pool", "lab", "guests"};
static const char POLICY[] =
    "billing: {products: {node: {units: 9, valid_for: 40s, from: pool}, gift: {units: 2}}}\n"
    "accounts: {pool: {opening_balance: 100}, lab: {credit_limit: 5}, guests: {}}";

struct running {
    int64_t job_id; /* 0: the slot is free */
    const char *payer;
    micro_units held;
    int64_t start_s;
};

struct trial {
    GRand *random;
    struct branch *branch;
    struct running runs[MOST_RUNS];
    int64_t last_job_id;
    wide_units created;
    wide_units spent;
    wide_units lapsed;
    int64_t read_id;
    int64_t *kind_counts;
};

static int32_t below(struct trial *trial, int32_t bound)
{
    return g_rand_int_range(trial->random, 0, bound);
}

static const char *some_account(struct trial *trial)
{
    return ACCOUNTS[below(trial, G_N_ELEMENTS(ACCOUNTS))];
}

static micro_units some_amount(struct trial *trial)
{
    return below(trial, 60) == 0 ? MICRO_UNITS_MAX - below(trial, 1000) : below(trial, 30000000);
}

static void deposit(struct trial *trial)
{
    int64_t now_s = trial->branch->now_s;
    int64_t from_s = below(trial, 3) ? TIME_NONE : now_s + below(trial, 40) - 10;
    int64_t until_s = below(trial, 3) ? now_s + below(trial, 70) - 5 : TIME_NEVER;
    micro_units amount = some_amount(trial) * (below(trial, 20) ? 1 : -1);
    if (branch_deposit(trial->branch, some_account(trial), amount, from_s, until_s))
        trial->created += amount;
}

static void transfer(struct trial *trial)
{
    const char *source = some_account(trial);
    const char *account = some_account(trial);
    if (branch_transfer(trial->branch, source, account, some_amount(trial))) {
        struct funds left = bank_funds(trial->branch->bank, source);
        assert_true(left.balance >= left.held);
    }
}

static void purchase(struct trial *trial)
{
    bool is_gift = below(trial, 2);
    if (branch_purchase(trial->branch, some_account(trial), is_gift ? "gift" : "node", 2) &&
        is_gift)
        trial->created += UNITS(4);
}

static void start_or_end_a_run(struct trial *trial)
{
    struct running *run = &trial->runs[below(trial, MOST_RUNS)];
    if (!run->job_id) {
        *run = (struct running){++trial->last_job_id, some_account(trial), 0, trial->branch->now_s};
        run->held = below(trial, 2) ? some_amount(trial) : 0;
        bank_hold(trial->branch->bank, run->job_id, run->payer, run->held, run->start_s);
        return;
    }
    if (below(trial, 6) == 0)
        bank_release(trial->branch->bank, run->job_id);
    else
        trial->spent +=
            branch_charge(trial->branch, run->job_id, run->payer, some_amount(trial), run->start_s);
    *run = (struct running){0};
}

static void refund(struct trial *trial)
{
    int64_t job_id = 1 + below(trial, (int32_t)trial->last_job_id + 1);
    micro_units part = below(trial, 2) ? some_amount(trial) : 0;
    g_autoptr(StoredHistory) before = ledger_job_history(trial->branch->store, job_id);
    if (!branch_refund(trial->branch, job_id, part))
        return;
    assert_int_equal(before->history.entry_count, 1);
    assert_true(part <= before->history.entries[0]->amount);
    trial->spent -= part ? part : before->history.entries[0]->amount;
}

static void pass_time(struct trial *trial)
{
    int64_t now_s = trial->branch->now_s + below(trial, 25);
    if (below(trial, 4)) {
        branch_advance(trial->branch, now_s);
        return;
    }
    branch_restart(trial->branch, now_s);
    for (const struct running *run = trial->runs; run < trial->runs + MOST_RUNS; run++)
        if (run->job_id)
            bank_hold(trial->branch->bank, run->job_id, run->payer, run->held, run->start_s);
    bank_end_restore(trial->branch->bank);
}

static void read_new_entries(struct trial *trial)
{
    branch_store(trial->branch);
    while (trial->read_id < ledger_last_id(trial->branch->store)) {
        g_autoptr(LedgerEntry) entry = ledger_read(trial->branch->store, ++trial->read_id);
        trial->kind_counts[entry->kind]++;
        if (entry->kind == ENTRY_LAPSE) {
            assert_true(entry->postings[0].until_s <= entry->time_s);
            trial->lapsed += entry->amount;
        }
    }
}

/* Returns all that the account has, future credit included. */
static wide_units check_account(const struct trial *trial, const char *account)
{
    const struct branch *branch = trial->branch;
    wide_units held = 0;
    for (const struct running *run = trial->runs; run < trial->runs + MOST_RUNS; run++)
        held += run->payer == account ? run->held : 0;

    wide_units books[BOOK_COUNT] = {0};
    wide_units expired = 0;
    g_autoptr(GArray) remainders = bank_remainders(branch->bank, account);
    for (guint i = 0; i < remainders->len; i++) {
        const struct posting *left = &g_array_index(remainders, struct posting, i);
        books[left->book] += left->amount;
        int64_t due_s = left->book == BOOK_FUTURE ? left->from_s : left->until_s;
        if (left->book == BOOK_CREDIT && due_s <= branch->now_s)
            expired += left->amount;
        else
            assert_true(due_s >= bank_next_change_s(branch->bank) && due_s > branch->now_s);
    }
    struct funds funds = bank_funds(branch->bank, account);
    assert_true(funds.balance == books[BOOK_CREDIT] + books[BOOK_DEBT]);
    assert_true(funds.held == units_narrow(held));
    assert_true(books[BOOK_CREDIT] == 0 || books[BOOK_DEBT] == 0);
    assert_true(expired <= held);
    return funds.balance + books[BOOK_FUTURE];
}

static void run_trial(uint32_t seed, int64_t *kind_counts)
{
    static void (*const operations[])(struct trial *) = {
        deposit, transfer, purchase, start_or_end_a_run, start_or_end_a_run, refund, pass_time};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Branch) branch = branch_open(POLICY);
    struct trial trial = {random, branch, .created = UNITS(100)};
    trial.kind_counts = kind_counts;
    for (int step = 0; step < STEP_COUNT; step++) {
        operations[below(&trial, G_N_ELEMENTS(operations))](&trial);
        read_new_entries(&trial);
        wide_units in_accounts = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(ACCOUNTS); i++)
            in_accounts += check_account(&trial, ACCOUNTS[i]);
        assert_true(trial.created == in_accounts + trial.spent + trial.lapsed);
    }
    assert_audit_passes(branch);
}

static void units_are_conserved(void **state)
{
    int64_t kind_counts[ENTRY_KIND_COUNT] = {0};
    struct seeds *seeds = *state;
    while (seeds_next(seeds, 150))
        run_trial(seeds->current, kind_counts);
    for (int kind = 0; kind < ENTRY_KIND_COUNT && seeds_are_the_default(); kind++)
        assert_true(kind == ENTRY_IDLE || kind_counts[kind] > 50);
}

int run_property_tests(void)
{
    const struct CMUnitTest tests[] = {seeded_test(units_are_conserved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
