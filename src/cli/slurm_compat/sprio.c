#include "cli/client.h"
#include "cli/slurm_compat/job_feed.h"
#include "cli/slurm_compat/listing.h"

#include <string.h>

#define TERM(name) "priority_breakdown." name

static const struct field fields[] = {
    {"JOBID", "label", AS_TEXT, NULL, 0, 'i'},
    {"PARTITION", "partition", AS_USERS_TEXT, NULL, 0, 'r'},
    {"USER", "user", AS_TEXT, NULL, 0, 'u'},
    {"ACCOUNT", "account", AS_USERS_TEXT, NULL, 0, 'o'},
    {"QOSNAME", "qos", AS_USERS_TEXT, NULL, 0, 'n'},
    {"PRIORITY", "whole_priority", AS_ROUNDED, NULL, 0, 'Y'},
    {"PRIORITY", "whole_priority", AS_ROUNDED, NULL, 0, 'y'},
    {"SITE", TERM("boost"), AS_ROUNDED, NULL, 0, 'S'},
    {"NICE", TERM("nice"), AS_ROUNDED, NULL, 0, 'N'},
    {"ASSOC", NULL, AS_TEXT, "0", 0, 'B'},
    {"ASSOC", NULL, AS_TEXT, "0.000000", 0, 'b'},
    {"AGE", TERM("age.points"), AS_ROUNDED, NULL, 0, 'A'},
    {"AGE", TERM("age.factor"), AS_FRACTION, NULL, 0, 'a'},
    {"FAIRSHARE", TERM("fairshare.points"), AS_ROUNDED, NULL, 0, 'F'},
    {"FAIRSHARE", TERM("fairshare.factor"), AS_FRACTION, NULL, 0, 'f'},
    {"JOBSIZE", TERM("size.points"), AS_ROUNDED, NULL, 0, 'J'},
    {"JOBSIZE", TERM("size.factor"), AS_FRACTION, NULL, 0, 'j'},
    {"PARTITION", TERM("partition.points"), AS_ROUNDED, NULL, 0, 'P'},
    {"PARTITION", TERM("partition.factor"), AS_FRACTION, NULL, 0, 'p'},
    {"QOS", TERM("qos.points"), AS_ROUNDED, NULL, 0, 'Q'},
    {"QOS", TERM("qos.factor"), AS_FRACTION, NULL, 0, 'q'},
    {"EXPANSION", TERM("expansion.points"), AS_ROUNDED, NULL, 0, 'X'},
    {"EXPANSION", TERM("expansion.factor"), AS_FRACTION, NULL, 0, 'x'},
    {"URGENCY", TERM("urgency.points"), AS_ROUNDED, NULL, 0, 'G'},
    {"URGENCY", TERM("urgency.factor"), AS_FRACTION, NULL, 0, 'g'},
    {"USAGE", TERM("usage.points"), AS_ROUNDED, NULL, 0, 'E'},
    {"USAGE", TERM("usage.factor"), AS_FRACTION, NULL, 0, 'e'},
    {0},
};

/* By default a column for each factor that has a weight. Free with g_free. */
static char *format_of(const struct slurm_line *line, const json_t *weights)
{
    static const char *const factors[] = {"age", "fairshare", "size",    "partition",
                                          "qos", "expansion", "urgency", "usage"};
    const char *letters = line_value(line, "norm") ? "afjpqxge" : "AFJPQXGE";
    bool is_long = line_value(line, "long") != NULL;
    if (line_value(line, "format"))
        return g_strdup(line_value(line, "format"));
    bool names_user = is_long || line_value(line, "user");
    GString *format =
        g_string_new(names_user ? "%.15i %9r %.8u %.10Y %.10S" : "%.15i %9r %.10Y %.10S");
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
        if (is_long || json_number_at(weights, factors[i]) != 0)
            g_string_append_printf(format, " %%.10%c", letters[i]);
    g_string_append(format, is_long ? " %.11N" : "");
    return g_string_free(format, FALSE);
}

static json_t *weights_as_rows(json_t *weights)
{
    json_t *terms = json_pack("{si}", "boost", 1);
    const char *name = NULL;
    json_t *weight = NULL;
    json_object_foreach (weights, name, weight)
        row_put(terms, name, json_pack("{sO sO}", "points", weight, "factor", weight));
    return json_pack("[{ss so}]", "label", "Weights", "priority_breakdown", terms);
}

struct report {
    const struct layout *layout;
    struct listing *listing;
};

static void take_jobs(void *context, json_t *jobs)
{
    const struct report *report = context;
    g_autoptr(Json) rows = json_array();
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (value_at(json_array_get(jobs, i), "eligible"))
            json_array_append(rows, json_array_get(jobs, i));
    jobs_describe(rows, 0);
    listing_add_rows(report->listing, report->layout, rows);
}

static bool list_eligible_jobs(const struct slurm_line *line, struct report *report, GError **error)
{
    g_autoptr(Json) query = job_query_new(line);
    g_autofree char *ids = line_list(line, "jobs");
    json_object_update_new(query, json_pack("{sb ss}", "details", 1, "state", "PENDING"));
    if (!job_query_add_ids(query, ids, error)) {
        g_prefix_error(error, "Invalid job id: ");
        return false;
    }
    return job_feed_read(&(struct job_feed){query, TIME_NEVER, false, take_jobs, report}, error);
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) site = client_call(NULL, "site", NULL, &error);
    json_t *weights = json_object_get(site, "weights");
    g_autofree char *format = format_of(line, weights);
    g_auto(Layout) layout = layout_new(fields, line);
    if (!site || !layout_read_letters(&layout, format, &error))
        return slurm_fail(error);
    const char *order = line_value(line, "sort");
    g_autofree struct sort_key *keys = layout_read_order(&layout, order ? order : "i", &error);
    g_autoptr(Listing) listing = listing_new(keys);
    g_autoptr(Json) rows = line_value(line, "weights") ? weights_as_rows(weights) : NULL;
    if (!keys || (!rows && !list_eligible_jobs(line, &(struct report){&layout, listing}, &error)))
        return slurm_fail(error);
    listing_add_rows(listing, &layout, rows);
    layout_print_headings(&layout);
    listing_print(listing, &layout, NULL);
    return 0;
}

static const struct slurm_option options[] = {
    {"jobs", 'j', "IDS", "Only these jobs"},
    {"user|users", 'u', "LIST", "Only jobs of these users"},
    {"partition", 'p', "LIST", "Only jobs in these partitions"},
    {"norm", 'n', NULL, "The factors, before their weights"},
    {"weights", 'w', NULL, "The weights"},
    {"long", 'l', NULL, "Every factor"},
    {"format", 'o', "FORMAT", "Columns by letter: '%i %Y %F'"},
    {"sort", 'S', "LIST", "Order by these letters: -Y"},
    {"noheader", 'h', NULL, "No headings"},
    CLUSTERS_OPTION,
    {0},
};

const struct slurm_command slurm_sprio = {
    .name = "sprio",
    .summary = "List the terms of waiting jobs' priorities",
    .example = "sprio --long --sort -Y",
    .options = options,
    .run = run,
};
