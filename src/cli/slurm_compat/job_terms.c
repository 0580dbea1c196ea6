/* A job's states and facts in Slurm's terms. */
#include "base/text.h"
#include "cli/slurm_compat/jobs.h"
#include "model/gres.h"
#include "model/job.h"

#include <grp.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* All of Slurm's, as clients ask for states that no job here is ever in. */
static const struct state {
    const char *name;
    const char *code;
    const char *reason; /* that Slurm gives for a job which ended so */
} states[] = {
    {"PENDING", "PD"},
    {"RUNNING", "R"},
    {"SUSPENDED", "S"},
    {"COMPLETED", "CD"},
    {"CANCELLED", "CA"},
    {"FAILED", "F", "NonZeroExitCode"},
    {"TIMEOUT", "TO", "TimeLimit"},
    {"NODE_FAIL", "NF", "NodeDown"},
    {"PREEMPTED", "PR"},
    {"BOOT_FAIL", "BF"},
    {"DEADLINE", "DL"},
    {"OUT_OF_MEMORY", "OOM", "OutOfMemory"},
    {"COMPLETING", "CG"},
    {"CONFIGURING", "CF"},
    {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"},
    {"REQUEUED", "RQ"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
    {0},
};

static const struct state *state_named(const char *text)
{
    for (const struct state *state = states; text && state->name; state++)
        if (g_ascii_strcasecmp(text, state->name) == 0 ||
            g_ascii_strcasecmp(text, state->code) == 0)
            return state;
    return NULL;
}

static bool no_such_state(const char *text, GError **error)
{
    g_autoptr(GString) names = g_string_new("");
    for (const struct state *state = states; state->name; state++)
        g_string_append_printf(names, "%s%s", names->len ? "," : "", state->name);
    return failure(error, "Invalid job state specified: %s\nValid job states include: %s", text,
                   names->str);
}

bool states_normalize(char **list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(*list ? *list : "all", ",", -1);
    g_autoptr(GString) names = g_string_new("");
    g_clear_pointer(list, g_free);
    for (char **item = items; *item; item++) {
        if (g_ascii_strcasecmp(*item, "all") == 0)
            return true;
        if (!state_named(*item))
            return no_such_state(*item, error);
        g_string_append_printf(names, "%s%s", names->len ? "," : "", state_named(*item)->name);
    }
    *list = g_strdup(names->str);
    return true;
}

void jobs_name_suspended(json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (value_at(json_array_get(jobs, i), "suspended_since"))
            row_put(json_array_get(jobs, i), "state", json_string("SUSPENDED"));
}

static void describe_state(json_t *job)
{
    const char *name = json_flag_at(job, "stopping") ? "COMPLETING" : json_text_at(job, "state");
    const struct state *state = state_named(name) ? state_named(name) : state_named("FAILED");
    const char *reason = state->reason ? state->reason : json_text_at(job, "reason");
    bool shows_reason = state->reason || strcmp(state->code, "PD") == 0;
    row_put(job, "queue_state", json_string(state->name));
    row_put(job, "state_code", json_string(state->code));
    row_put(job, "nodes_or_reason",
            shows_reason ? json_sprintf("(%s)", reason ? reason : "None")
                         : json_text(json_text_at(job, "node_list")));
    row_put(job, "reason", json_text(reason));

    /* A job that was stopped shows 0:0, as in Slurm's accounting. */
    bool has_failed = strcmp(state->code, "F") == 0;
    int64_t signal = has_failed ? json_integer_at(job, "signal") : 0;
    bool exited = has_failed && !signal;
    row_put(job, "exit",
            json_sprintf("%" PRId64 ":%" PRId64, exited ? json_integer_at(job, "exit_code") : 0,
                         signal));
    /* Slurm's priorities are whole and at least 1, as 0 means held. */
    double priority = MAX(floor(json_number_at(job, "priority")), 1);
    row_put(job, "whole_priority", json_real(json_flag_at(job, "held") ? 0 : priority));
}

static void describe_times(json_t *job)
{
    int64_t limit_s = json_seconds_at(job, "time_limit_s", TIME_NEVER);
    int64_t elapsed_s = json_integer_at(job, "runtime_s");
    int64_t suspended_s = json_integer_at(job, "suspended_s");
    int64_t start_s =
        json_seconds_at(job, "start", json_seconds_at(job, "estimated_start", TIME_NEVER));
    int64_t end_s = json_seconds_at(job, "end", MIN(start_s + suspended_s + limit_s, TIME_NEVER));
    bool never_ran = value_at(job, "end") && !value_at(job, "start");
    bool is_endless = value_at(job, "start") && end_s == TIME_NEVER;
    row_put(job, "elapsed_s", json_integer(elapsed_s));
    row_put(job, "suspended_s", json_integer(suspended_s));
    row_put(job, "cpu_elapsed_s", json_integer(elapsed_s * json_integer_at(job, "cpus")));
    row_put(job, "left_s", limit_s < TIME_NEVER ? json_integer(limit_s - elapsed_s) : json_null());
    row_put(job, "expected_start", json_seconds(start_s));
    row_put(job, "expected_end", json_seconds(end_s));
    row_put(job, "queue_end", is_endless ? json_string("NONE") : json_seconds(end_s));
    row_put(job, "recorded_start",
            never_ran ? json_string("None") : json_incref(json_object_get(job, "start")));
}

static void append_tres(GPtrArray *tres, const char *name, int64_t count)
{
    g_ptr_array_add(tres, g_strdup_printf(",gres/%s=%s", name, gres_count_format(count).text));
}

static int compare_tres(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    /* A family goes before its types. */
    size_t shorter = MIN(strcspn(a, "="), strcspn(b, "="));
    int order = strncmp(a, b, shorter);
    return order ? order : (a[shorter] != '=') - (b[shorter] != '=');
}

/* Returns the job's totals, as `,gres/gpu=2,gres/scratch=100`, and puts `gres` in Slurm's form. */
static char *describe_gres(json_t *job, int64_t nodes)
{
    int64_t gpus = json_integer_at(job, "gpus");
    g_autoptr(GArray) items = gres_parse(json_text_at(job, "gres"), NULL);
    g_autoptr(GPtrArray) tres = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) each = g_string_new(NULL);
    if (gpus > 0)
        append_tres(tres, RESOURCE_GPU_NAME, gpus);
    if (gpus > 0 && (!items || gres_gpus_in(items) == 0))
        gres_append(each, "gres:" RESOURCE_GPU_NAME, (gpus + nodes - 1) / nodes);
    for (guint i = 0; items && i < items->len; i++) {
        const struct gres_item *item = &g_array_index(items, struct gres_item, i);
        g_autofree char *name = g_strconcat("gres:", item->name, NULL);
        gres_append(each, name, item->count);
        if (strcmp(item->name, RESOURCE_TMP_NAME) == 0)
            row_put(job, "tmp_mib", json_integer(item->count >> 20));
        int64_t total = MIN(item->count, INT64_MAX / nodes) * nodes;
        if (strcmp(item->name, RESOURCE_GPU_NAME) != 0)
            append_tres(tres, item->name,
                        gres_is_of(item->name, RESOURCE_GPU_NAME) ? MIN(total, gpus) : total);
    }
    row_put(job, "gres", json_text(each->len ? each->str : NULL));
    g_ptr_array_sort(tres, compare_tres);
    g_ptr_array_add(tres, NULL);
    return g_strjoinv("", (char **)tres->pdata);
}

/* sacct lists resources by name, and the others in an order of their own. */
static void describe_resources(json_t *job, char memory_unit)
{
    int64_t billing = (int64_t)json_number_at(job, "billing");
    int64_t cpus = json_integer_at(job, "cpus");
    int64_t nodes = MAX(json_integer_at(job, "nodes"), 1);
    g_autoptr(GString) memory = g_string_new("");
    if (json_integer_at(job, "memory_mib")) {
        g_string_append(memory, ",mem=");
        append_memory(memory, json_number_at(job, "memory_mib"), memory_unit);
    }
    g_autofree char *gres = describe_gres(job, nodes);
    g_autofree char *billed =
        billing ? g_strdup_printf(",billing=%" PRId64, billing) : g_strdup("");
    g_autofree char *by_name = g_strdup_printf("%s,cpu=%" PRId64 "%s%s,node=%" PRId64, billed, cpus,
                                               gres, memory->str, nodes);
    bool has_run = value_at(job, "start") != NULL;
    row_put(job, "tres",
            json_sprintf("cpu=%" PRId64 "%s,node=%" PRId64 "%s%s", cpus, memory->str, nodes, billed,
                         gres));
    row_put(job, "tres_by_name", json_string(by_name + 1));
    row_put(job, "allocated_tres", json_text(has_run ? by_name + 1 : NULL));
    row_put(job, "nodes", json_integer(nodes));
}

/* Slurm shows memory for each node where it was asked for so, and otherwise for each CPU. */
static void describe_request(json_t *job)
{
    json_t *asked = json_object_get(job, "asked");
    if (!asked)
        return;
    int64_t memory_mib = json_integer_at(job, "memory_mib");
    int64_t basis = json_integer_at(asked, "memory_basis");
    bool per_cpu = basis == MEMORY_DEFAULT || json_integer_at(asked, "memory_per_cpu_mib");
    int64_t each_mib = memory_mib / MAX(json_integer_at(job, per_cpu ? "cpus" : "nodes"), 1);
    if (basis == MEMORY_PER_NODE)
        each_mib = json_integer_at(asked, "memory_mib");
    row_put(asked, "least_memory_mib", json_integer(each_mib));
    row_put(asked, per_cpu ? "cpu_memory_mib" : "node_memory_mib", json_integer(each_mib));
    row_put(asked, "requeue", json_integer(!json_flag_at(asked, "no_requeue")));
    row_put(asked, "batch", json_integer(!json_flag_at(asked, "interactive")));
    row_put(asked, "oversubscribe", json_string(json_flag_at(asked, "exclusive") ? "NO" : "OK"));
}

/* The system is asked once for each group in a row of them. */
static const char *group_name(int64_t gid)
{
    static int64_t last_gid = -1;
    static const char *last_name;
    if (gid != last_gid) {
        const struct group *group = getgrgid((gid_t)gid);
        last_name = g_intern_string(group ? group->gr_name : "");
        last_gid = gid;
    }
    return last_name;
}

/* The first name of a list such as `n[3-5,8],big`, without expanding all of it. */
static json_t *first_node(const char *list)
{
    if (!list)
        return json_null();
    int stem = (int)strcspn(list, "[,");
    if (list[stem] != '[')
        return json_stringn(list, stem);
    const char *number = list + stem + 1;
    const char *rest = strchr(number, ']') ? strchr(number, ']') + 1 : "";
    return json_sprintf("%.*s%.*s%.*s", stem, list, (int)strcspn(number, "-,]"), number,
                        (int)strcspn(rest, ","), rest);
}

static void describe_extras(json_t *job)
{
    const char *reason = json_text_at(job, "reason");
    row_put(job, "reason_or_none", json_string(reason ? reason : "None"));
    row_put(job, "cluster", json_string(CLUSTER_NAME));
    row_put(job, "group_name", json_text(group_name(json_integer_at(job, "gid"))));
    row_put(job, "first_node", first_node(json_text_at(job, "node_list")));
    double user_s = json_number_at(job, "cpu_time_s") - json_number_at(job, "system_cpu_time_s");
    row_put(job, "user_cpu_time_s",
            value_at(job, "system_cpu_time_s") ? json_real(MAX(user_s, 0)) : json_null());
}

void jobs_describe(json_t *jobs, char memory_unit)
{
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job) {
        describe_state(job);
        describe_times(job);
        describe_resources(job, memory_unit);
        describe_request(job);
        describe_extras(job);
        int64_t array_id = json_integer_at(job, "array_id");
        int64_t restarts = json_integer_at(job, "run_count") - (value_at(job, "start") != NULL);
        row_put(job, "base_id", json_integer(array_id ? array_id : json_integer_at(job, "id")));
        row_put(job, "restarts", json_integer(MAX(restarts, 0)));
    }
}
