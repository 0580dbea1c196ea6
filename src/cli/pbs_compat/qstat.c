/* qstat: which jobs it shows. */
#include "cli/pbs_compat/qstat.h"

#include "cli/pbs_compat/terms.h"
#include "cli/slurm_compat/job_feed.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* How far -x looks back for jobs that are not named, as PBS does by default. */
#define HISTORY_S (14 * DAY_S)

struct row {
    int64_t id;
    char *text;
};

typedef struct qstat_listing {
    const struct pbs_line *line;
    GArray *rows;
    json_t *arrays;   /* by number: the first task, with the `state_counts` of all */
    json_t *named;    /* by label: the states that were met, as an object's keys */
    json_t *unfolded; /* by number: the arrays of which tasks were named */
} Listing;

static void row_clear(void *row)
{
    g_free(((struct row *)row)->text);
}

static void listing_clear(struct qstat_listing *listing)
{
    g_array_unref(listing->rows);
    json_decref(listing->arrays);
    json_decref(listing->named);
    json_decref(listing->unfolded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

static bool is_shown(const struct pbs_line *line, char state)
{
    if (strchr("FX", state))
        return line_has(line, "xH");
    if (line_has(line, "ri"))
        return line->values[strchr("REB", state) ? 'r' : 'i'] != NULL;
    return !line->values['H'];
}

static void add_row(struct qstat_listing *listing, const json_t *job)
{
    if (is_shown(listing->line, pbs_job_state(job)))
        g_array_append_vals(
            listing->rows,
            &(struct row){json_integer_at(job, "id"), qstat_job_text(listing->line, job)}, 1);
}

static void count_state(json_t *counts, const json_t *job)
{
    const char state[] = {pbs_job_state(job), '\0'};
    if (counts)
        json_put_count(counts, state, json_integer_at(counts, state) + 1);
}

static void take_job(struct qstat_listing *listing, json_t *job)
{
    g_autofree char *number = g_strdup_printf("%" PRId64, json_integer_at(job, "array_id"));
    count_state(json_object_get(listing->named, json_text_at(job, "label")), job);
    count_state(json_object_get(listing->named, number), job);
    if (!json_integer_at(job, "array_id") || listing->line->values['t'] ||
        json_object_get(listing->unfolded, number)) {
        add_row(listing, job);
        return;
    }
    if (!json_object_get(listing->arrays, number)) {
        json_t *array = json_copy(job);
        json_object_set_new(array, "state_counts", json_object());
        json_object_set_new(listing->arrays, number, array);
    }
    count_state(json_object_get(json_object_get(listing->arrays, number), "state_counts"), job);
}

static void take_jobs(void *listing, json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++)
        take_job(listing, json_array_get(jobs, i));
}

/* A range of tasks is looked for under its array's number. Free with g_free. */
static char *key_of(const char *label)
{
    return g_strndup(label, strchr(label, '[') ? strcspn(label, "_") : strlen(label));
}

static int ask_for_ids(struct qstat_listing *listing, json_t *query)
{
    int status = 0;
    for (char **id = listing->line->operands; *id; id++) {
        g_autofree char *label = pbs_id_parse(*id, false);
        if (!label) {
            status = pbs_error(ERROR_FAILED, "illegally formed job identifier: %s", *id);
            continue;
        }
        g_autofree char *key = key_of(label);
        json_object_set_new(listing->named, key, json_object());
        json_array_append_new(json_object_get(query, "jobs"), json_string(label));
        if (strchr(label, '_'))
            json_object_set_new(listing->unfolded, g_strdelimit(label, "_", '\0'), json_true());
    }
    return status;
}

static int ask_for_queues(const struct pbs_line *line, json_t *query)
{
    int status = 0;
    json_decref(qstat_site_with(line->operands, &status));
    g_autoptr(GString) names = g_string_new(NULL);
    for (char **queue = line->operands; *queue; queue++) {
        if (**queue == '@')
            return status;
        g_string_append_printf(names, "%s%.*s", names->len ? "," : "", (int)strcspn(*queue, "@"),
                               *queue);
    }
    json_put_text(query, "partition", names->str);
    return status;
}

static int report_missing(const struct qstat_listing *listing, int status)
{
    for (char **id = listing->line->operands; *id; id++) {
        g_autofree char *label = pbs_id_parse(*id, false);
        g_autofree char *key = label ? key_of(label) : NULL;
        const json_t *states = key ? json_object_get(listing->named, key) : NULL;
        size_t count = json_object_size(states);
        if (states && count == 0 && !listing->line->values['u'])
            status = pbs_error(EXIT_UNKNOWN_JOB, "Unknown Job Id %s", *id);
        else if (count == 1 && (json_object_get(states, "F") || json_object_get(states, "X")) &&
                 !line_has(listing->line, "xH"))
            status = pbs_error(
                EXIT_FINISHED,
                "%s Job has finished, use -x or -H to obtain historical job information", *id);
    }
    return status;
}

static int by_id(const void *a, const void *b)
{
    int64_t first = ((const struct row *)a)->id;
    int64_t second = ((const struct row *)b)->id;
    return (first > second) - (first < second);
}

static void print_listing(struct qstat_listing *listing)
{
    const char *number = NULL;
    json_t *array = NULL;
    json_object_foreach (listing->arrays, number, array)
        add_row(listing, array);
    g_array_sort(listing->rows, by_id);
    g_autoptr(GPtrArray) texts = g_ptr_array_sized_new(listing->rows->len);
    for (guint i = 0; i < listing->rows->len; i++)
        g_ptr_array_add(texts, g_array_index(listing->rows, struct row, i).text);
    qstat_print_jobs(listing->line, texts);
}

static int show_jobs(const struct pbs_line *line)
{
    g_auto(Listing) listing = {line, g_array_new(false, false, sizeof(struct row)), json_object(),
                               json_object(), json_object()};
    g_array_set_clear_func(listing.rows, row_clear);
    g_autoptr(Json) query = json_pack("{s[] sb sb so}", "jobs", "skip_unknown", true, "details",
                                      line_has(line, "f"), "user", json_text(line->values['u']));
    bool names_jobs = line->operands[0] && g_ascii_isdigit(*line->operands[0]);
    int status = 0;
    if (line->operands[0])
        status = names_jobs ? ask_for_ids(&listing, query) : ask_for_queues(line, query);
    if (status && json_object_size(listing.named) == 0)
        return status;
    int64_t since_s = line_has(line, "xH") ? time(NULL) - HISTORY_S : TIME_NEVER;
    g_autoptr(GError) error = NULL;
    if (!job_feed_read(&(struct job_feed){query, names_jobs ? TIME_NONE : since_s,
                                          .take = take_jobs, &listing},
                       &error))
        return pbs_fail(error);
    print_listing(&listing);
    return names_jobs ? report_missing(&listing, status) : status;
}

static int run(const struct pbs_line *line)
{
    bool is_json = false;
    if (!line_read_format(line, &is_json))
        return ERROR_USAGE;
    if (is_json && !line->values['f'])
        return pbs_error(ERROR_USAGE, "-F goes with -f");
    return line_has(line, "QqB") ? qstat_show_queues(line) : show_jobs(line);
}

static const struct pbs_option options[] = {
    {'a', NULL, "The table with nodes, CPUs, memory and times"},
    {'f', NULL, "Every attribute"},
    {'F', "json", "With -f: as JSON"},
    {'x', NULL, "Jobs that have ended too: those named, or those of the last 14 days"},
    {'H', NULL, "Only those"},
    {'r', NULL, "Only running jobs"},
    {'i', NULL, "Only waiting jobs"},
    {'u', "USER,...", "Only jobs of these users"},
    {'t', NULL, "Each task of an array"},
    {'n', NULL, "Add each job's nodes"},
    {'s', NULL, "Add why it waits, or where it ran"},
    {'1', NULL, "Add those on the job's own line"},
    {'T', NULL, "Estimated starts in place of times so far"},
    {'w', NULL, "Wide columns"},
    {'Q', NULL, "The queues, with their jobs by state"},
    {'q', NULL, "The queues, with their time limits"},
    {'B', NULL, "The server"},
    {0},
};

const struct pbs_command pbs_qstat = {
    .name = "qstat",
    .operands = "[ID... | QUEUE...]",
    .summary = "Show jobs or queues",
    .example = "qstat -x -f -F json 15.mete",
    .options = options,
    .run = run,
};
