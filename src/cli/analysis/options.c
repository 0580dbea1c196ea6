#include "cli/analysis/options.h"

#include "base/calendar.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/live_history.h"

#include <string.h>

#define PRICE_MAX 1e12
#define DEFAULT_CHECKPOINT_S (30 * MINUTE_S)
#define DEFAULT_MIN_JOBS 10
#define DIMENSIONS_LISTED                                                                          \
    "user, account, partition, qos, tag, node_type, gpu_type, size, month, year or job"

#define TEXT(name, variable, help, value)                                                          \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, variable, help, value                                   \
    }
#define TEXTS(name, variable, help, value)                                                         \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, variable, help, value                             \
    }

static bool take_options(struct analysis_options *o, const struct command *command,
                         enum analysis_kind kind, const GOptionEntry *own, int argc, char **argv,
                         GError **error)
{
    const GOptionEntry of_all[] = {
        TEXT("from", &o->from, "Only use from then on, and jobs that ended then or later", "DATE"),
        TEXT("until", &o->until, "Only use before then, and jobs that ended before then", "DATE"),
        TEXTS("by", &o->by, "Break down by " DIMENSIONS_LISTED "; two, as A,B, are crossed", "A,B"),
        {"causes", 0, 0, G_OPTION_ARG_NONE, &o->wants_causes,
         "Tell why jobs waited, even of more than 100,000 runs", NULL},
        TEXTS("production", &o->production, "The partitions on which users are ranked", "A,B"),
        TEXT("min-jobs", &o->min_jobs, "Jobs needed for a place in that ranking (10)", "N"),
        TEXT("checkpoint", &o->checkpoint, "Work that a job loses at its limit (30m)", "DURATION"),
        TEXT("no-stay-runtime", &o->no_stay_runtime, "A no-stayer runs at most so long (1m)",
             "DURATION"),
        TEXT("no-stay-limit", &o->no_stay_limit, "... under a limit of at least this (10m)",
             "DURATION"),
        TEXT("understay-below", &o->understay_below, "An understayer uses less of its limit (2/3)",
             "FRACTION"),
        TEXT("cpus", &o->cpus, "The cluster's size, for utilization", "N"),
        TEXT("gpus", &o->gpus, "... its GPUs", "N"),
        TEXT("memory", &o->memory, "... and all its memory", "SIZE"),
    };
    const GOptionEntry shared[] = {
        TEXTS("user", &o->filters[BY_USER], "Only these users", "A,B"),
        TEXTS("account", &o->filters[BY_ACCOUNT], "Only these accounts and those below them",
              "A,B"),
        TEXTS("partition", &o->filters[BY_PARTITION], "Only these partitions", "A,B"),
        TEXTS("qos", &o->filters[BY_QOS], "Only these QOS", "A,B"),
        TEXTS("tag", &o->filters[BY_TAG], "Only this software", "A,B"),
        TEXTS("tag-pattern", &o->tag_patterns, "Tag untagged jobs by name; may be repeated",
              "TAG=REGEX"),
        TEXT("policy", &o->policy, "Take the rates, the nodes and the accounts from this policy",
             "FILE"),
        TEXT("price", &o->price, "What one service unit costs, such as 0.02EUR", "MONEY"),
        SET_OPTION(&o->overrides),
        JOB_FILE_OPTIONS(&o->files),
        STATE_OPTION(&o->state),
    };
    g_autoptr(GArray) entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (; own->long_name; own++)
        g_array_append_vals(entries, own, 1);
    g_array_append_vals(entries, of_all, kind == ANALYSIS_OF_ALL ? G_N_ELEMENTS(of_all) : 0);
    g_array_append_vals(entries, shared, G_N_ELEMENTS(shared));
    if (!command_parse(command, (GOptionEntry *)entries->data, &argc, &argv, error))
        return false;
    o->paths = (name_list)argv + 1;
    if (!live_history_check_usage(o->paths, &o->files, NULL, error))
        return false;
    return o->policy || !o->overrides || usage_failure(error, "--set needs --policy");
}

/* A repeated option adds to its list. */
static const char *joined(struct analysis_options *options, GStrv parts)
{
    g_autofree char *list = parts ? g_strjoinv(",", parts) : NULL;
    return list ? g_string_chunk_insert(options->lists, list) : NULL;
}

static bool read_dimensions(struct analysis_options *options, GError **error)
{
    struct query *query = &options->query;
    g_auto(GStrv) names = g_strsplit(options->by ? joined(options, options->by) : "", ",", -1);
    size_t count = 0;
    for (; names[count]; count++) {
        g_autofree char *name = g_strdelimit(g_strstrip(g_strdup(names[count])), "-", '_');
        enum dimension by = 0;
        while (by < DIMENSION_COUNT && g_ascii_strcasecmp(name, dimension_name(by)) != 0)
            by++;
        if (by == DIMENSION_COUNT)
            return usage_failure(error, "--by: `%s` is not " DIMENSIONS_LISTED, names[count]);
        query->dimensions |= 1U << by;
        query->crossed[count % 2] = by;
    }
    /* A month lies in one year, so there is nothing to cross. */
    query->is_crossed =
        count == 2 && g_strv_length(options->by) == 1 && query->crossed[0] != query->crossed[1] &&
        !(dimension_is_time(query->crossed[0]) && dimension_is_time(query->crossed[1]));
    return true;
}

static bool read_duration(const char *name, const char *text, int64_t *duration_s, GError **error)
{
    g_autoptr(GError) cause = NULL;
    return !text || duration_parse(text, 0, duration_s, &cause) ||
           usage_failure(error, "--%s: %s", name, cause->message);
}

static bool read_count(const char *name, const char *text, int64_t *count, GError **error)
{
    return !text || text_to_integer(text, 1, INT32_MAX, count, NULL) ||
           usage_failure(error, "--%s: `%s` is not a whole number above 0", name, text);
}

static bool read_machine(struct analysis_options *options, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (options->memory && !size_parse(options->memory, &options->capacity[HELD_MEMORY], &cause))
        return usage_failure(error, "--memory: %s", cause->message);
    return read_count("cpus", options->cpus, &options->capacity[HELD_CPUS], error) &&
           read_count("gpus", options->gpus, &options->capacity[HELD_GPUS], error);
}

/* `0.02EUR`, `0.02 EUR`, `EUR 0.02` or `$0.02`. */
static bool read_price(struct analysis_options *options, GError **error)
{
    const char *text = options->price;
    if (!text)
        return true;
    size_t before = strcspn(text, "0123456789.,-");
    size_t length = strspn(text + before, "0123456789.");
    const char *after = text + before + length;
    g_autofree char *amount = g_strndup(text + before, length);
    g_autofree char *currency = g_strstrip(before ? g_strndup(text, before) : g_strdup(after));
    if (!text_to_number(amount, &options->money_per_unit, NULL) || !*currency ||
        (before && *after) || strpbrk(currency, "0123456789,-") ||
        options->money_per_unit > PRICE_MAX)
        return usage_failure(error, "--price: `%s` is not an amount and a currency, as 0.02EUR is",
                             text);
    options->currency = g_string_chunk_insert(options->lists, currency);
    return true;
}

static bool read_fraction(const char *text, double *fraction, GError **error)
{
    if (!text)
        return true;
    size_t length = strcspn(text, "/%");
    g_autofree char *numerator = g_strndup(text, length);
    double denominator = text[length] ? 100 : 1;
    bool is_read = text_to_number(numerator, fraction, NULL) &&
                   (!text[length] || strcmp(text + length, "%") == 0 ||
                    (text[length] == '/' && text_to_number(text + length + 1, &denominator, NULL)));
    *fraction /= denominator;
    return (is_read && *fraction >= 0 && *fraction <= 1) ||
           usage_failure(
               error, "--understay-below: `%s` is not a fraction such as 2/3, 0.5 or 50%%", text);
}

static bool read_query(struct analysis_options *options, GError **error)
{
    struct query *query = &options->query;
    *query = (struct query){.production = joined(options, options->production),
                            .accuracy = DEFAULT_ACCURACY_RULES,
                            .checkpoint_s = DEFAULT_CHECKPOINT_S,
                            .min_jobs = DEFAULT_MIN_JOBS};
    for (enum dimension by = 0; by < FILTER_COUNT; by++)
        query->filters[by] = joined(options, options->filters[by]);
    query->tagger = tagger_new((name_list)options->tag_patterns, error);
    if (!query->tagger) {
        g_prefix_error(error, "--tag-pattern: ");
        return false;
    }
    struct accuracy_rules *rules = &query->accuracy;
    return read_duration("checkpoint", options->checkpoint, &query->checkpoint_s, error) &&
           read_duration("no-stay-runtime", options->no_stay_runtime, &rules->no_stay_runtime_s,
                         error) &&
           read_duration("no-stay-limit", options->no_stay_limit, &rules->no_stay_limit_s, error) &&
           read_fraction(options->understay_below, &rules->understay_below, error) &&
           read_count("min-jobs", options->min_jobs, &query->min_jobs, error);
}

/* A month or a year stands for its first day. */
static bool read_date(const char *name, const char *text, GTimeZone *zone, int64_t *time_s,
                      GError **error)
{
    if (!text)
        return true;
    const char *rest = g_regex_match_simple("^(19|20)\\d\\d$", text, 0, 0) ? "-01-01" : "";
    if (g_regex_match_simple("^\\d{4}-\\d\\d$", text, 0, 0))
        rest = "-01";
    g_autofree char *date = g_strconcat(text, rest, NULL);
    g_autoptr(GError) cause = NULL;
    return instant_parse(date, zone, time_s, &cause) ||
           usage_failure(error, "--%s: %s", name, cause->message);
}

bool analysis_options_period(const struct analysis_options *options,
                             struct job_frame_setting *setting, GError **error)
{
    setting->from_s = TIME_NONE;
    setting->until_s = TIME_NEVER;
    return read_date("from", options->from, setting->zone, &setting->from_s, error) &&
           read_date("until", options->until, setting->zone, &setting->until_s, error) &&
           (setting->from_s < setting->until_s ||
            usage_failure(error, "--from must come before --until, which is not included"));
}

bool analysis_options_parse(struct analysis_options *options, const struct command *command,
                            enum analysis_kind kind, const GOptionEntry *own, int argc, char **argv,
                            GError **error)
{
    options->kind = kind;
    options->lists = g_string_chunk_new(256);
    /* The dates' zone is known only later, but a slip should not wait for a long file. */
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    return take_options(options, command, kind, own, argc, argv, error) &&
           read_query(options, error) && read_dimensions(options, error) &&
           read_machine(options, error) && read_price(options, error) &&
           analysis_options_period(options, &(struct job_frame_setting){zone}, error);
}

void analysis_options_clear(struct analysis_options *options)
{
    char *texts[] = {options->state,
                     options->policy,
                     options->from,
                     options->until,
                     options->cpus,
                     options->checkpoint,
                     options->min_jobs,
                     options->no_stay_limit,
                     options->no_stay_runtime,
                     options->understay_below,
                     options->gpus,
                     options->memory,
                     options->price};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (enum dimension by = 0; by < FILTER_COUNT; by++)
        g_strfreev(options->filters[by]);
    g_strfreev(options->overrides);
    g_strfreev(options->tag_patterns);
    g_strfreev(options->by);
    g_strfreev(options->production);
    job_file_flags_clear(&options->files);
    tagger_free(options->query.tagger);
    g_clear_pointer(&options->lists, g_string_chunk_free);
}
