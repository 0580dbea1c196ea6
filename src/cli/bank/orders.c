/* deposit, purchase, transfer and refund. */
#include "cli/bank/subcommands.h"

#include "bank/entry.h"
#include "base/calendar.h"

struct order_form {
    const struct command *command;
    const char *request;
    const char *operands[4];
    int required_count;
    bool has_dates;
};

static void print_receipt(const json_t *receipt)
{
    g_autoptr(GTimeZone) zone = zone_field(receipt);
    g_autoptr(GString) dates = g_string_new(NULL);
    int64_t from_s = json_seconds_at(receipt, "valid_from", TIME_NONE);
    int64_t until_s = json_seconds_at(receipt, "valid_until", TIME_NEVER);
    if (from_s != TIME_NONE)
        g_string_append_printf(dates, " from %s", instant_format(from_s, zone).text);
    if (until_s != TIME_NEVER)
        g_string_append_printf(dates, " until %s", instant_format(until_s, zone).text);
    const char *task = json_text_at(receipt, "job_label");
    print_line("%s %" G_GINT64_FORMAT ": %s of %s units to %s%s%s%s%s. Its balance is %s.",
               json_flag_at(receipt, "repeated") ? "Already done in entry" : "Entry",
               json_integer_at(receipt, "entry"), json_text_at(receipt, "kind"),
               units_text_at(receipt, "amount").text, json_text_at(receipt, "account"),
               task ? " for job " : "", task ? task : "", dates->len ? ", valid" : "", dates->str,
               units_text_at(receipt, "balance").text);
}

static void warn_of_lapses(const json_t *receipts)
{
    wide_units lapsed = 0;
    for (size_t i = 0; i < json_array_size(receipts); i++)
        lapsed += json_integer_at(json_array_get(receipts, i), "lapsed");
    if (lapsed > 0)
        command_warn("%s units lapsed at once, as their deposit has expired",
                     units_format(units_narrow(lapsed)).text);
}

/* It is one receipt, or has `refunds` with one for each of an array's tasks. */
static int print_reply(json_t *reply, bool json)
{
    json_t *refunds = json_object_get(reply, "refunds");
    if (refunds && json_array_size(refunds) == 0) {
        command_warn("none of these tasks has a charge left to refund");
        return ERROR_FAILED;
    }
    g_autoptr(Json) receipts = refunds ? json_incref(refunds) : json_pack("[O]", reply);
    warn_of_lapses(receipts);
    for (size_t i = 0; i < json_array_size(receipts); i++)
        if (json)
            units_publish(json_array_get(receipts, i),
                          (const char *const[]){"amount", "lapsed", "balance", NULL});
        else
            print_receipt(json_array_get(receipts, i));
    if (json)
        print_json(reply);
    return 0;
}

static int give_order(const struct order_form *form, int argc, char **argv)
{
    g_autofree char *key = NULL;
    g_autofree char *note = NULL;
    g_autofree char *from = NULL;
    g_autofree char *until = NULL;
    g_autofree char *state = NULL;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        TEXT_OPTION("from", &from, "The credit is valid from this date (default: now)", "DATE"),
        TEXT_OPTION("until", &until, "What is left lapses at this date (default: never)", "DATE"),
        TEXT_OPTION("id", &key, "Do nothing if this order was already given with this key", "KEY"),
        TEXT_OPTION("note", &note, "A note for the statement", "TEXT"),
        JSON_OPTION(&json),
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    json_t *arguments = bank_parse(form->command, form->has_dates ? entries : entries + 2,
                                   form->operands, form->required_count, argc, argv, &error);
    if (!arguments)
        return command_report(error);
    bank_add_argument(arguments, "id", key);
    bank_add_argument(arguments, "note", note);
    bank_add_argument(arguments, "from", from);
    bank_add_argument(arguments, "until", until);
    g_autoptr(Json) receipt = client_call(state, form->request, arguments, &error);
    if (!receipt)
        return command_report(error);
    return print_reply(receipt, json);
}

static int deposit(int argc, char **argv)
{
    static const struct order_form form = {
        &bank_deposit_command, "bank-deposit", {"account", "amount"}, 2, .has_dates = true};
    return give_order(&form, argc, argv);
}

static int purchase(int argc, char **argv)
{
    static const struct order_form form = {
        &bank_purchase_command, "bank-purchase", {"account", "product", "count"}, 2};
    return give_order(&form, argc, argv);
}

static int transfer(int argc, char **argv)
{
    static const struct order_form form = {
        &bank_transfer_command, "bank-transfer", {"source", "account", "amount"}, 3};
    return give_order(&form, argc, argv);
}

static int refund(int argc, char **argv)
{
    static const struct order_form form = {
        &bank_refund_command, "bank-refund", {"job", "amount"}, 1};
    return give_order(&form, argc, argv);
}

const struct command bank_deposit_command = {
    .name = "bank deposit",
    .operands = "ACCOUNT AMOUNT",
    .summary = "Create service units in an account (operators)",
    .example = "mete bank deposit physics 50000 --until 2031-01-01 --id grant-4711",
    .run = deposit,
};

const struct command bank_purchase_command = {
    .name = "bank purchase",
    .operands = "ACCOUNT PRODUCT [COUNT]",
    .summary = "Give an account a product's units, out of the product's pool",
    .example = "mete bank purchase physics node 2 --id invoice-88",
    .run = purchase,
};

const struct command bank_transfer_command = {
    .name = "bank transfer",
    .operands = "FROM TO AMOUNT",
    .summary = "Move units between accounts, with their dates (operators, coordinators)",
    .example = "mete bank transfer science physics 1200.5",
    .run = transfer,
};

const struct command bank_refund_command = {
    .name = "bank refund",
    .operands = "JOB [AMOUNT]",
    .summary = "Return a job's charge, or part of it, once (operators)",
    .example = "mete bank refund 1042 --note 'file server was down'\nmete bank refund 1043 12.5",
    .run = refund,
};
