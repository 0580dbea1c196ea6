#include "cli/submit/quoting.h"

#include "base/size.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/output.h"
#include "cli/start_lines.h"
#include "daemon/core/site_policy.h"
#include "formats/array_spec.h"
#include "formats/quote_json.h"
#include "formats/submission_json.h"
#include "model/aliases.h"
#include "model/shards.h"
#include "os/users.h"

#include <math.h>
#include <time.h>

/* Two decimals, or as many as it takes to show three digits of a small amount. */
static struct number_text amount_format(double amount)
{
    int leading_zeros = amount > 0 && amount < 1 ? (int)-floor(log10(amount)) : 0;
    return number_format(amount, 2 + leading_zeros);
}

static void append_count(GString *text, int64_t count, const char *noun)
{
    g_string_append_printf(text, "%s %s%s", number_format((double)count, 0).text, noun,
                           count == 1 ? "" : "s");
}

static void print_allocation(const json_t *quote)
{
    g_autoptr(GString) text = g_string_new("");
    append_count(text, json_integer_at(quote, "cpus"), "CPU");
    if (json_integer_at(quote, "memory_mib"))
        g_string_append_printf(text, ", %s",
                               size_format(json_integer_at(quote, "memory_mib")).text);
    if (json_integer_at(quote, "gpus"))
        append_count(g_string_append(text, ", "), json_integer_at(quote, "gpus"), "GPU");
    if (json_integer_at(quote, "shards"))
        append_count(g_string_append(text, ", "), json_integer_at(quote, "shards"), "GPU shard");
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(quote, "resources"), i, item)
        g_string_append_printf(text, ", %s of %s",
                               json_flag_at(item, "is_size")
                                   ? size_format(json_integer_at(item, "count")).text
                                   : number_format(json_number_at(item, "count"), 0).text,
                               json_text_at(item, "name"));
    if (json_integer_at(quote, "nodes") > 1)
        append_count(g_string_append(text, " on "), json_integer_at(quote, "nodes"), "node");
    print_line("%s in partition %s, QOS %s, account %s", text->str,
               json_text_at(quote, "partition"), json_text_at(quote, "qos"),
               json_text_at(quote, "account"));
}

/* `12.5 units (RM 0.35)`. Free with g_free. */
static char *describe_cost(const json_t *quote, const json_t *part, const char *units_key,
                           const char *money_key)
{
    const char *currency = json_text_at(quote, "currency");
    double units = json_number_at(part, units_key);
    double money = json_number_at(part, money_key);
    GString *text = g_string_new(amount_format(units).text);
    g_string_append(text, units == 1 ? " unit" : " units");
    if (currency && money >= 0.1 && money < 1000)
        g_string_append_printf(text, " (%s %.2f)", currency, money);
    else if (currency)
        g_string_append_printf(text, " (%s %s)", currency, amount_format(money).text);
    return g_string_free(text, FALSE);
}

static bool is_of_several_tasks(const json_t *quote)
{
    return json_integer_at(json_object_get(quote, "array"), "tasks") > 1;
}

static void print_array_cost(const json_t *quote)
{
    const json_t *array = json_object_get(quote, "array");
    g_autofree char *total = describe_cost(quote, array, "charge", "money");
    print_line("Cost of all %s tasks: %s at their time limits",
               number_format(json_number_at(array, "tasks"), 0).text, total);
}

static void print_cost(const json_t *quote)
{
    const char *heading = is_of_several_tasks(quote) ? "Cost of each task" : "Cost";
    int64_t limit_s = json_seconds_at(quote, "time_limit_s", TIME_NEVER);
    g_autofree char *hourly = describe_cost(quote, quote, "units_per_hour", "money_per_hour");
    g_autofree char *total = describe_cost(quote, quote, "charge", "money");
    if (limit_s == TIME_NEVER)
        print_line("%s: %s an hour, with no time limit", heading, hourly);
    else
        print_line("%s: %s an hour; %s at the time limit of %s", heading, hourly, total,
                   duration_format(limit_s).text);
    if (limit_s != TIME_NEVER && is_of_several_tasks(quote))
        print_array_cost(quote);
}

void quote_print_brief(const json_t *quote)
{
    print_allocation(quote);
    print_cost(quote);
}

static void add_term(struct table *table, const json_t *quote, const char *key, const char *label,
                     double amount)
{
    bool decides = g_strcmp0(json_text_at(quote, "decided_by"), key) == 0;
    table_cell(table, "%s", label);
    table_cell(table, "%s", amount_format(amount).text);
    table_cell(table, "%s",
               amount_format(json_number_at(json_object_get(quote, "rates"), key)).text);
    table_cell(table, "%s",
               amount_format(json_number_at(json_object_get(quote, "terms"), key)).text);
    table_cell(table, "%s", decides ? "<- decides" : "");
}

static void print_terms(const json_t *quote)
{
    g_autoptr(Table) table = table_new("TERM|AMOUNT>|RATE>|BILLING>|");
    add_term(table, quote, "cpu", "CPUs", json_number_at(quote, "cpus"));
    add_term(table, quote, "memory", "memory (GiB)",
             json_number_at(quote, "memory_mib") / MIB_PER_GIB);
    add_term(table, quote, "gpu", "GPUs",
             gpus_with_shards(json_integer_at(quote, "gpus"), json_integer_at(quote, "shards")));
    if (json_object_get(json_object_get(quote, "rates"), "node"))
        add_term(table, quote, "node", "nodes", json_number_at(quote, "nodes"));
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(quote, "resources"), i, item) {
        bool is_size = json_flag_at(item, "is_size");
        g_autofree char *label =
            g_strconcat(json_text_at(item, "name"), is_size ? " (GiB)" : "", NULL);
        add_term(table, quote, json_text_at(item, "name"), label,
                 json_number_at(item, "count") / (is_size ? MIB_PER_GIB : 1));
    }
    print_table(table);
}

static void print_payment(const json_t *quote)
{
    const char *payment = json_text_at(quote, "payment");
    bool is_array = is_of_several_tasks(quote);
    if (g_strcmp0(payment, "prepaid") == 0)
        print_line("%s pays: %s, and only the time used is charged", json_text_at(quote, "payer"),
                   is_array ? "each task's cost is held when it starts"
                            : "the whole cost is held at the start");
    else if (g_strcmp0(payment, "postpaid") == 0)
        print_line("%s pays for the time used, when %s ends", json_text_at(quote, "payer"),
                   is_array ? "each task" : "the job");
    else
        print_line("Nothing is taken from the bank in this partition");
}

static const char *combining_of(const json_t *quote)
{
    if (g_strcmp0(json_text_at(quote, "combine"), combine_name(COMBINE_MAX_PLUS_RESOURCES)) == 0)
        return "largest of CPUs, memory and nodes, plus the other terms";
    return json_text_at(quote, "decided_by") ? "largest term" : "sum of the terms";
}

/* Without a scheduler there is no queue to tell it from. */
static void print_start(const json_t *quote)
{
    int64_t now_s = json_seconds_at(quote, "now", TIME_NONE);
    if (now_s == TIME_NONE)
        return;
    print_line("%s", "");
    const char *refusal = json_text_at(json_object_get(quote, "refusal"), "message");
    if (refusal)
        print_line("Submitting it now would fail: %s", refusal);
    else if (json_seconds_at(quote, "estimated_start", TIME_NONE) == now_s)
        print_line("It would start now.");
    else
        print_start_estimate("", quote);
    print_advice("", quote);
}

static void print_in_full(const json_t *quote)
{
    print_allocation(quote);
    print_line("%s", "");
    print_terms(quote);
    print_line("%s", "");
    print_line("Billing: %s, the %s", amount_format(json_number_at(quote, "billing")).text,
               combining_of(quote));
    if (json_number_at(quote, "charge_factor") != 1)
        print_line("Charge factor: %g", json_number_at(quote, "charge_factor"));
    if (json_number_at(quote, "usage_factor") != 1)
        print_line("Usage factor, for fair-share: %g", json_number_at(quote, "usage_factor"));
    print_cost(quote);
    print_payment(quote);
    print_start(quote);
}

static struct policy *load_policy(const struct submit_options *options, GError **error)
{
    g_autoptr(PolicySource) source = policy_source_load(submit_option(options, OPTION_POLICY),
                                                        submit_options_settings(options), error);
    return source ? site_policy_build(source, error) : NULL;
}

/* From an engine that has this policy and no jobs. */
static json_t *quote_offline(const struct submit_options *options,
                             const struct submission *submission, GError **error)
{
    g_autoptr(Policy) policy = load_policy(options, error);
    if (!policy)
        return NULL;
    g_autoptr(Submission) local = submission_new();
    local->request = submission->request;
    aliases_apply(policy, local);
    struct job_request request = local->request;
    const char *user = submit_option(options, OPTION_USER);
    request.user = user ? user : g_get_user_name();
    g_autofree char *groups = user_groups(request.user);
    request.groups = groups;

    g_autoptr(Bank) bank = bank_new();
    g_autoptr(Engine) engine = engine_new(policy, bank, time(NULL));
    struct quote quote;
    if (engine_quote(engine, &request, &quote, error)) {
        json_t *json = quote_to_json(engine, &request, &quote, array_spec_count(submission->array));
        json_object_update_new(json, json_pack("{sn sn sn sn s[]}", "refusal", "estimated_start",
                                               "likely_start", "start_range", "advice"));
        return json;
    }
    aliases_add_to_refusal(policy, &request, error);
    if (!user && policy->account_count > 0)
        g_prefix_error(error, "quoting for %s (--user names another): ", request.user);
    return NULL;
}

static json_t *get_quote(const struct submit_options *options, const struct submission *submission,
                         GError **error)
{
    if (submit_option(options, OPTION_POLICY))
        return quote_offline(options, submission, error);
    if (submit_option(options, OPTION_SET) || submit_option(options, OPTION_USER)) {
        (void)usage_failure(error, "--set and --user need --policy");
        return NULL;
    }
    json_t *arguments = submission_to_arguments(submission);
    json_object_update_new(arguments, json_pack("{sb sb}", "with_start", true, "as_test",
                                                submit_option(options, OPTION_TEST_ONLY) != NULL));
    return client_call(submit_option(options, OPTION_STATE), "quote", arguments, error);
}

bool quote_print(const struct submit_options *options, const struct submission *submission,
                 GError **error)
{
    g_autoptr(Json) quote = get_quote(options, submission, error);
    if (quote && submit_option(options, OPTION_JSON))
        print_json(quote);
    else if (quote)
        print_in_full(quote);
    return quote != NULL;
}
