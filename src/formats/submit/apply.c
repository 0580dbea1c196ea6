#include "base/hostlist.h"
#include "base/text.h"
#include "formats/array_spec.h"
#include "formats/dependency.h"
#include "formats/pbs_values.h"
#include "formats/submit/options.h"
#include "formats/submit_values.h"

#include <string.h>

#define DEFAULT_NICE 100

struct target {
    struct submission *submission;
    int64_t now_s;
    GTimeZone *zone;
    bool has_pbs_date;
};

/* The field of an option whose value is kept as it is; NULL for the others. */
static const char **text_field(struct submission *submission, enum submit_option option)
{
    struct job_request *request = &submission->request;
    const char **fields[OPTION_COUNT] = {
        [OPTION_NAME] = &request->name,
        [OPTION_ACCOUNT] = &request->account,
        [OPTION_PARTITION] = &request->partition,
        [OPTION_QOS] = &request->qos,
        [OPTION_RESERVATION] = &request->reservation,
        [OPTION_CONSTRAINT] = &request->features,
        [OPTION_LICENSES] = &request->licenses,
        [OPTION_NODE_LIST] = &request->only_nodes,
        [OPTION_EXCLUDE] = &request->excluded_nodes,
        [OPTION_MAIL_USER] = &submission->mail_user,
        [OPTION_TAG] = &submission->tag,
        [OPTION_COMMENT] = &submission->comment,
        [OPTION_DEPENDENCY] = &submission->dependency,
        [OPTION_ARRAY] = &submission->array,
        [OPTION_INPUT] = &submission->input,
        [OPTION_OUTPUT] = &submission->output,
        [OPTION_ERROR] = &submission->error,
    };
    return fields[option];
}

static bool check_array(const char *text, GError **error)
{
    struct array_spec spec = {0};
    bool valid = array_spec_parse(text, &spec, error);
    g_free(spec.indices);
    return valid;
}

static bool check_dependency(const char *text, GError **error)
{
    g_autoptr(DependencyList) list = dependency_parse(text, error);
    return list != NULL;
}

static bool check_hosts(const char *list, GError **error)
{
    g_autoptr(GPtrArray) names = *list ? hostlist_expand(list, error) : NULL;
    return names || !*list;
}

static bool set_nice(struct job_request *request, const char *text, GError **error)
{
    int64_t nice = DEFAULT_NICE;
    if (*text && !text_to_integer(text, -INT32_MAX, INT32_MAX, &nice, error))
        return false;
    request->nice = (int32_t)nice;
    return true;
}

static bool set_priority(struct job_request *request, const char *text, GError **error)
{
    int64_t priority = INT32_MAX;
    if (g_ascii_strcasecmp(text, "TOP") != 0 &&
        !text_to_integer(text, 1, INT32_MAX, &priority, error))
        return false;
    request->nice = (int32_t)-priority;
    return true;
}

/* Scripts name types that no Slurm has, which is no reason to refuse them. */
static bool set_mail_events(struct submission *submission, const char *text)
{
    static const struct {
        const char *names;
        int32_t events;
    } types[] = {
        {"NONE", 0},
        {"BEGIN", MAIL_BEGIN},
        {"END", MAIL_END},
        {"FAIL", MAIL_FAIL},
        {"REQUEUE", MAIL_REQUEUE},
        {"TIME_LIMIT", MAIL_TIME_LIMIT},
        {"INVALID_DEPEND", MAIL_INVALID_DEPEND},
        {"ARRAY_TASKS", MAIL_ARRAY_TASKS},
        {"ALL", MAIL_BEGIN | MAIL_END | MAIL_FAIL | MAIL_REQUEUE | MAIL_INVALID_DEPEND},
    };
    g_autofree char *list = g_ascii_strup(text, -1);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    submission->mail_events = 0;
    for (char **name = names; *name; name++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(types) && strcmp(types[i].names, g_strstrip(*name)) != 0)
            i++;
        submission->mail_events |= i < G_N_ELEMENTS(types) ? types[i].events : MAIL_UNSUPPORTED;
    }
    return true;
}

static bool set_threads(struct job_request *request, const char *text, GError **error)
{
    int64_t threads = 0;
    bool valid = text_to_integer(text, 1, INT32_MAX, &threads, error);
    request->cpu_per_core |= threads == 1;
    return valid;
}

static bool set_umask(struct submission *submission, const char *text, GError **error)
{
    guint64 mask = 0;
    if (!g_ascii_string_to_unsigned(text, 8, 0, 0777, &mask, NULL))
        return failure(error, "`%s` is not a umask; write one such as 027", text);
    submission->umask = (int32_t)mask;
    return true;
}

static bool keep_ulimits(struct submission *submission, const char *list, GError **error)
{
    static const char known[] = "ALL,NONE,AS,CORE,CPU,DATA,FSIZE,MEMLOCK,NOFILE,NPROC,RSS,STACK";
    g_autofree char *wanted = g_ascii_strup(*list ? list : "ALL", -1);
    g_auto(GStrv) names = g_strsplit(wanted, ",", -1);
    for (char **name = names; *name; name++)
        if (!text_list_has(known, *name))
            return failure(error, "`%s` is not a limit; there are %s", *name, known);
    g_auto(GStrv) limits = g_strsplit(submission->ulimits ? submission->ulimits : "", ",", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **limit = limits; *limit; limit++) {
        g_autofree char *name = g_strndup(*limit, strcspn(*limit, "="));
        if (text_list_has(wanted, "ALL") || text_list_has(wanted, name))
            g_string_append_printf(kept, "%s%s", kept->len ? "," : "", *limit);
    }
    submission->ulimits = kept->len ? submission_keep(submission, kept->str) : NULL;
    return true;
}

static void set_directory(struct submission *submission, const char *path)
{
    bool whole = g_path_is_absolute(path) || !submission->directory;
    g_autofree char *directory = g_build_filename(whole ? "" : submission->directory, path, NULL);
    submission->directory = submission_keep(submission, directory);
}

static bool apply_to_request(const struct target *target, enum submit_option option,
                             const char *value, GError **error)
{
    struct job_request *request = &target->submission->request;
    switch (option) {
    case OPTION_TIME:
        return time_limit_parse(value, &request->time_limit_s, error);
    case OPTION_BEGIN:
        return (target->has_pbs_date ? pbs_date_parse : begin_parse)(
            value, target->now_s, target->zone, &request->begin_s, error);
    case OPTION_NICE:
        return set_nice(request, value, error);
    case OPTION_PRIORITY:
        return set_priority(request, value, error);
    case OPTION_DEADLINE:
        return begin_parse(value, target->now_s, target->zone, &request->deadline_s, error);
    case OPTION_MAIL_TYPE:
        return set_mail_events(target->submission, value);
    case OPTION_REQUEUE:
    case OPTION_NO_REQUEUE:
        request->no_requeue = option == OPTION_NO_REQUEUE;
        return true;
    case OPTION_HINT:
        request->cpu_per_core = text_list_has(value, "nomultithread");
        return request->cpu_per_core ||
               text_list_has("multithread,compute_bound,memory_bound", value) ||
               failure(error, "`%s` is not a hint; write nomultithread or multithread", value);
    case OPTION_THREADS_PER_CORE:
        return set_threads(request, value, error);
    case OPTION_EXCLUSIVE:
        request->exclusive = true;
        return !*value || failure(error, "`%s` is not supported; write --exclusive alone", value);
    case OPTION_CONSTRAINT:
        return !strpbrk(value, "[]()*") ||
               failure(error, "`%s` is not supported; join features with & and | alone", value);
    case OPTION_NODE_LIST:
    case OPTION_EXCLUDE:
        return check_hosts(value, error);
    default:
        return true;
    }
}

static bool apply_option(const struct target *target, enum submit_option option, const char *value,
                         GError **error)
{
    struct submission *submission = target->submission;
    const char **field = text_field(submission, option);
    if (field)
        *field = *value ? submission_keep(submission, value) : NULL;
    switch (option) {
    case OPTION_ARRAY:
        return check_array(value, error);
    case OPTION_DEPENDENCY:
        return check_dependency(value, error);
    case OPTION_HOLD:
        submission->held = true;
        return true;
    case OPTION_SIGNAL:
        return limit_warning_parse(value, &submission->warning, error);
    case OPTION_DIRECTORY:
        set_directory(submission, value);
        return true;
    case OPTION_OPEN_MODE:
        submission->append = g_ascii_strcasecmp(value, "append") == 0;
        submission->truncate = g_ascii_strcasecmp(value, "truncate") == 0;
        return submission->append || submission->truncate ||
               failure(error, "`%s` is not a mode; write append or truncate", value);
    case OPTION_EXPORT:
        return export_apply(value, submission, error);
    case OPTION_CLUSTERS:
        return text_list_has(value, CLUSTER_NAME) || g_str_equal(value, "all") ||
               failure(error, "there is no cluster `%s`; this one is `" CLUSTER_NAME "`", value);
    case OPTION_PROPAGATE:
        return keep_ulimits(submission, value, error);
    case OPTION_UMASK:
        return set_umask(submission, value, error);
    default:
        return apply_to_request(target, option, value, error);
    }
}

static void join_streams(const struct submit_options *options, struct submission *submission)
{
    if (!submission->error || !origin_is_pbs(options->given[OPTION_ERROR].origin))
        return;
    if (!submission->output)
        submission->output = submission->error;
    submission->error = NULL;
}

bool submit_options_apply(const struct submit_options *options, struct submission *submission,
                          int64_t now_s, GTimeZone *zone, GError **error)
{
    struct submit_options settled = *options;
    if (!options_settle_chunks(&settled, submission, error))
        return false;
    options = &settled;
    const struct target target = {submission, now_s, zone,
                                  origin_is_pbs(options->given[OPTION_BEGIN].origin)};
    for (enum submit_option option = 0; option < OPTION_COUNT; option++) {
        const char *value = submit_option(options, option);
        if (value && !apply_option(&target, option, value, error))
            return options_blame(options, option, error);
    }
    if (text_list_has("oe,eo", submit_option(options, OPTION_JOIN)
                                   ? submit_option(options, OPTION_JOIN)
                                   : "n"))
        join_streams(options, submission);
    if (g_strcmp0(options_value_named(options, "ntasks-per-core"), "1") == 0 &&
        !submit_option(options, OPTION_CPUS_PER_TASK))
        submission->request.cpu_per_core = true;
    return options_apply_resources(options, submission, error);
}
