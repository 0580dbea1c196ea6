/* LSF's lsb.acct: a line of numbers and quoted texts for each event, of which JOB_FINISH is a run.
 */
#include "base/size.h"
#include "formats/jobs/format.h"
#include "formats/jobs/hosts.h"
#include "formats/jobs/values.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

/* From the start of the line. */
enum {
    AT_END = 2,
    AT_ID,
    AT_OPTIONS = 5,
    AT_CPUS,
    AT_SUBMIT,
    AT_BEGIN,
    AT_START = 10,
    AT_USER,
    AT_QUEUE,
    AT_RESOURCES,
    AT_DEPENDENCY,
    AT_ASKED_HOSTS = 22, /* a count and so many names, and then the same for the hosts it ran on */
};

/* From the end of the hosts. Older versions stop sooner. */
enum {
    THEN_STATUS,
    THEN_NAME = 2,
    THEN_USER_CPU = 4,
    THEN_SYSTEM_CPU,
    THEN_PROJECT = 24,
    THEN_EXIT_STATUS,
    THEN_INDEX = 29,
    THEN_PEAK_MEMORY,
    THEN_EXIT_INFO = 38,
    THEN_APPLICATION = 43,
    THEN_VARIABLE = 50, /* from here the layout depends on the version */
};

#define OPTION_EXCLUSIVE 0x40
#define STATUS_DONE 0x40
/* The run limit stands so many fields before the effective resource requirement. */
#define LIMIT_BEFORE_RESOURCES 3

struct lsf {
    GPtrArray *fields;
    guint then;
    struct hosts hosts;
    GString *dependency;
    GRegex *condition;
    char id[48];
};

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    if (!head_has_line(head, "^\\s*\"(JOB_FINISH|JOB_RESIZE|EVENT_ADRSV_FINISH)\"\\s+\"[\\d.]+\""))
        return NULL;
    struct lsf *lsf = g_new0(struct lsf, 1);
    lsf->fields = g_ptr_array_new();
    lsf->hosts = hosts_new();
    lsf->dependency = g_string_new(NULL);
    lsf->condition = g_regex_new("^\\s*(?:(done|ended|exit|started)\\((\\d+)\\)|(\\d+))\\s*$",
                                 G_REGEX_RAW, 0, NULL);
    return lsf;
}

static void free_state(void *state)
{
    struct lsf *lsf = state;
    g_ptr_array_unref(lsf->fields);
    hosts_release(&lsf->hosts);
    g_string_free(lsf->dependency, true);
    g_regex_unref(lsf->condition);
    g_free(lsf);
}

/* Takes out the quotes in place; one inside a text is doubled. Returns what follows. */
static char *unquote(char *text)
{
    char *out = text;
    for (text++; *text && (*text != '"' || text[1] == '"'); text++) {
        text += *text == '"';
        *out++ = *text;
    }
    text += *text == '"';
    *out = '\0';
    return text;
}

static void cut_fields(GPtrArray *fields, char *text)
{
    g_ptr_array_set_size(fields, 0);
    while (*(text += strspn(text, " \t"))) {
        g_ptr_array_add(fields, text);
        if (*text == '"') {
            text = unquote(text);
            continue;
        }
        text += strcspn(text, " \t");
        if (*text)
            *text++ = '\0';
    }
}

/* NULL if it is empty, or past the end. */
static const char *text_at(const struct lsf *lsf, guint index)
{
    const char *text = index < lsf->fields->len ? lsf->fields->pdata[index] : "";
    return *text ? text : NULL;
}

/* -1, as LSF has it, if there is none. */
static int64_t number_at(const struct lsf *lsf, guint index)
{
    int64_t number = 0;
    const char *text = text_at(lsf, index);
    return text && value_is_digits(text, &number) && number <= DURATION_MAX_S ? number : -1;
}

static int64_t instant_at(const struct lsf *lsf, guint index)
{
    return number_at(lsf, index) > 0 ? number_at(lsf, index) : TIME_NONE;
}

/* A host is named once for each slot, or once as `16*host`. */
static bool read_hosts(struct lsf *lsf, struct draft *draft)
{
    int64_t asked = number_at(lsf, AT_ASKED_HOSTS);
    if (asked < 0 || asked > lsf->fields->len)
        return false;
    guint first = AT_ASKED_HOSTS + (guint)asked + 2;
    int64_t count = number_at(lsf, first - 1);
    if (count < 0 || first + count + THEN_NAME >= lsf->fields->len)
        return false;
    lsf->then = first + (guint)count;
    int64_t slots = 0;
    for (guint i = first; i < lsf->then; i++) {
        const char *host = lsf->fields->pdata[i];
        const char *star = strchr(host, '*');
        slots += star ? (int64_t)MIN(g_ascii_strtoull(host, NULL, 10), INT32_MAX) : 1;
        host = star ? star + 1 : host;
        hosts_add(&lsf->hosts, host, strlen(host));
    }
    hosts_give(&lsf->hosts, draft);
    draft->allocated.cpus = (int32_t)MIN(slots, INT32_MAX);
    return true;
}

static enum job_state state_of(const struct lsf *lsf, bool started)
{
    /* By the values of LSF's TERM_ constants. */
    static const enum job_state by_exit_info[] = {
        [1] = JOB_PREEMPTED,      [2] = JOB_PREEMPTED,      [3] = JOB_PREEMPTED,
        [4] = JOB_REQUEUED,       [5] = JOB_TIMEOUT,        [6] = JOB_TIMEOUT,
        [8] = JOB_CANCELLED,      [9] = JOB_CANCELLED,      [10] = JOB_REQUEUED,
        [11] = JOB_REQUEUED,      [12] = JOB_TIMEOUT,       [14] = JOB_CANCELLED,
        [15] = JOB_CANCELLED,     [16] = JOB_OUT_OF_MEMORY, [19] = JOB_NODE_FAIL,
        [20] = JOB_OUT_OF_MEMORY, [23] = JOB_CANCELLED};
    if (!started)
        return JOB_CANCELLED;
    if (MAX(number_at(lsf, lsf->then + THEN_STATUS), 0) & STATUS_DONE)
        return JOB_COMPLETED;
    int64_t info = number_at(lsf, lsf->then + THEN_EXIT_INFO);
    return info >= 0 && info < (int64_t)G_N_ELEMENTS(by_exit_info) && by_exit_info[info]
               ? by_exit_info[info]
               : JOB_FAILED;
}

static void read_use(const struct lsf *lsf, struct job_record *record)
{
    const char *user = text_at(lsf, lsf->then + THEN_USER_CPU);
    const char *system = text_at(lsf, lsf->then + THEN_SYSTEM_CPU);
    double user_s = 0;
    double system_s = 0;
    if (user && system && value_cpu_time(user, &user_s, NULL) &&
        value_cpu_time(system, &system_s, NULL))
        record->cpu_time_s = user_s + system_s;
    int64_t peak_kib = number_at(lsf, lsf->then + THEN_PEAK_MEMORY);
    if (peak_kib > 0)
        record->peak_memory_mib = (double)peak_kib / KIB_PER_MIB;
    int status = (int)MIN(number_at(lsf, lsf->then + THEN_EXIT_STATUS), UINT16_MAX);
    if (status >= 0)
        record->exit_code =
            WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

/* `select[...] rusage[ngpus_physical=2.00] span[hosts=1]`. GPUs are for each host, or each task. */
static void read_resources(const char *text, struct draft *draft)
{
    const char *gpus = strstr(text, "ngpus_physical=");
    gpus = gpus ? gpus : strstr(text, "ngpus_excl_p=");
    if (gpus) {
        char *rest = NULL;
        double each = g_ascii_strtod(strchr(gpus, '=') + 1, &rest);
        double all = each * MAX(g_str_has_prefix(rest, "/task") ? draft->requested.cpus
                                                                : draft->allocated.nodes,
                                1);
        draft->requested.gpus = all > 0 ? (int32_t)MIN(all, INT32_MAX) : 0;
    }
    /* Without a span, slots may lie anywhere. */
    draft->record.nodes_are_least = !strstr(text, "span[hosts=1]") && !strstr(text, "ptile=");
    draft->requested.nodes = draft->record.nodes_are_least ? 1 : draft->allocated.nodes;
}

static void read_terms(const struct lsf *lsf, struct draft *draft)
{
    const char *resources = text_at(lsf, AT_RESOURCES);
    for (guint i = lsf->then + THEN_VARIABLE; i < lsf->fields->len; i++) {
        if (g_str_has_prefix(lsf->fields->pdata[i], "select[")) {
            resources = lsf->fields->pdata[i];
            draft->record.request.time_limit_s = MAX(number_at(lsf, i - LIMIT_BEFORE_RESOURCES), 0);
            break;
        }
    }
    read_resources(resources ? resources : "", draft);
}

/* `done(12) && ended(13)`. NULL for conditions on names, and any others that Slurm's syntax lacks.
 */
static const char *dependency_of(struct lsf *lsf, const char *text)
{
    g_string_truncate(lsf->dependency, 0);
    g_auto(GStrv) conditions = g_strsplit(text, "&&", -1);
    for (char **condition = conditions; *condition; condition++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(lsf->condition, *condition, 0, &match))
            return NULL;
        g_autofree char *kind = g_match_info_fetch(match, 1);
        g_autofree char *id = g_match_info_fetch(match, *kind ? 2 : 3);
        const char *name = *kind == 's' ? "after" : "afterok";
        if (*kind == 'e')
            name = kind[1] == 'n' ? "afterany" : "afternotok";
        g_string_append_printf(lsf->dependency, "%s%s:%s", condition == conditions ? "" : ",", name,
                               id);
    }
    return lsf->dependency->str;
}

static void read_job(struct lsf *lsf, struct draft *draft)
{
    struct job_record *record = &draft->record;
    int64_t index = number_at(lsf, lsf->then + THEN_INDEX);
    record->id = text_at(lsf, AT_ID);
    if (index > 0) {
        g_snprintf(lsf->id, sizeof lsf->id, "%s_%" PRId64, record->id, index);
        record->id = lsf->id;
    }
    record->request.name = text_at(lsf, lsf->then + THEN_NAME);
    record->request.user = text_at(lsf, AT_USER);
    record->request.partition = text_at(lsf, AT_QUEUE);
    record->request.account = text_at(lsf, lsf->then + THEN_PROJECT);
    record->tag = text_at(lsf, lsf->then + THEN_APPLICATION);
    record->request.exclusive = MAX(number_at(lsf, AT_OPTIONS), 0) & OPTION_EXCLUSIVE;
    record->request.begin_s = MAX(number_at(lsf, AT_BEGIN), 0);
    record->submit_s = instant_at(lsf, AT_SUBMIT);
    record->start_s = instant_at(lsf, AT_START);
    record->end_s = instant_at(lsf, AT_END);
    record->state = state_of(lsf, record->start_s != TIME_NONE);
    draft->has_state = true;
    draft->requested.cpus = (int32_t)MIN(number_at(lsf, AT_CPUS), INT32_MAX);
    if (text_at(lsf, AT_DEPENDENCY))
        record->dependency = dependency_of(lsf, text_at(lsf, AT_DEPENDENCY));
    read_terms(lsf, draft);
    if (record->start_s != TIME_NONE)
        read_use(lsf, record);
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct lsf *lsf = state;
    struct line line;
    enum row row = job_file_next_entry(file, &line, error);
    if (row != ROW_RECORD)
        return row;
    bool is_event = *line.text == '"';
    cut_fields(lsf->fields, line.text);
    if (is_event && g_strcmp0(text_at(lsf, 0), "JOB_FINISH") != 0)
        return ROW_NOTHING;
    struct draft draft;
    draft_begin(&draft);
    if (!is_event || number_at(lsf, AT_END) < 0 || number_at(lsf, AT_ID) < 0 ||
        number_at(lsf, AT_CPUS) < 0 || number_at(lsf, AT_START) < 0 || !read_hosts(lsf, &draft)) {
        (void)failure(
            error,
            "it lacks the id, times, processors and hosts of a JOB_FINISH; is it cut short?");
        return ROW_MALFORMED;
    }
    read_job(lsf, &draft);
    if (!draft_finish(&draft, NULL, error))
        return ROW_MALFORMED;
    *record = draft.record;
    return ROW_RECORD;
}

const struct job_format lsf_format = {recognise, read_row, free_state};
