#include "formats/jobs/draft.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "formats/jobs/values.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* Old versions of Slurm let this flag show in a size. */
#define PER_CPU_FLAG (INT64_C(1) << 31)

void draft_begin(struct draft *draft)
{
    *draft = (struct draft){.record = job_record_blank(),
                            .wait_s = TIME_NONE,
                            .eligible_wait_s = TIME_NONE,
                            .rough_runtime_s = TIME_NONE,
                            .use = NO_STEP_USE,
                            .task_gpu_percent = NOT_MEASURED};
}

static int32_t as_count(int64_t number)
{
    return (int32_t)CLAMP(number, 0, INT32_MAX);
}

static void add_typed_gpus(struct tres *amounts, const char *type, int64_t count)
{
    amounts->has_several_gpu_types |= amounts->gpu_type != NULL;
    amounts->gpu_type = g_intern_string(type);
    if (amounts->gpus >= 0)
        amounts->gpus = as_count((int64_t)amounts->gpus + as_count(count));
}

static void add_license(struct tres *amounts, const char *name, int32_t count)
{
    const char *others = amounts->licenses;
    g_autofree char *list =
        g_strdup_printf("%s%s%s:%d", others ? others : "", others ? "," : "", name, count);
    if (strlen(list) <= JOB_TEXT_MAX)
        amounts->licenses = g_intern_string(list);
}

static void set_billing(struct tres *amounts, int64_t count)
{
    amounts->billing = as_count(count);
    amounts->has_billing = count >= 0;
}

/* Slurm lists GPUs in all and again by type, in that order or the other, or by type alone. A
 * negative number stands for the total until draft_finish. */
void tres_add(struct tres *amounts, const char *name, int64_t count)
{
    if (strcmp(name, "cpu") == 0)
        amounts->cpus = as_count(count);
    else if (strcmp(name, "mem") == 0)
        amounts->memory_mib = CLAMP(count, 0, SIZE_MAX_MIB);
    else if (strcmp(name, "node") == 0)
        amounts->nodes = as_count(count);
    else if (strcmp(name, "gres/gpu") == 0)
        amounts->gpus = -as_count(count);
    else if (strcmp(name, "billing") == 0)
        set_billing(amounts, count);
    else if (g_str_has_prefix(name, "gres/gpu:") && count > 0)
        add_typed_gpus(amounts, name + strlen("gres/gpu:"), count);
    else if (g_str_has_prefix(name, "license/") && count > 0)
        add_license(amounts, name + strlen("license/"), as_count(count));
}

/* `name=value`, of which only a few names matter. */
static bool read_tres_item(struct tres *amounts, const char *text, const char *end, GError **error)
{
    const char *equals = memchr(text, '=', (size_t)(end - text));
    if (!equals)
        return failure(error, "`%.*s` is not a resource such as cpu=4", (int)(end - text), text);
    size_t name_length = (size_t)(equals - text);
    bool is_memory = name_length == 3 && memcmp(text, "mem", 3) == 0;
    bool is_count = (name_length == 3 && memcmp(text, "cpu", 3) == 0) ||
                    (name_length == 4 && memcmp(text, "node", 4) == 0) ||
                    (name_length == 7 && memcmp(text, "billing", 7) == 0) ||
                    (name_length > 8 && memcmp(text, "license/", 8) == 0) ||
                    (name_length >= 8 && memcmp(text, "gres/gpu", 8) == 0 && strchr("=:", text[8]));
    char item[128];
    if ((!is_memory && !is_count) || end - text >= (ptrdiff_t)sizeof item)
        return true;
    *(char *)mempcpy(item, text, (size_t)(end - text)) = '\0';
    item[name_length] = '\0';
    if (is_memory)
        return value_size(item + name_length + 1, &amounts->memory_mib, error);
    int32_t count = 0;
    /* No total rests on billing or licences, whose weights may be of any size. */
    bool is_needed = *item != 'b' && *item != 'l';
    if (!value_count(item + name_length + 1, &count, is_needed ? error : NULL))
        return !is_needed;
    tres_add(amounts, item, count);
    return true;
}

bool tres_read(struct tres *amounts, const char *text, GError **error)
{
    while (*text) {
        const char *end = strchrnul(text, ',');
        if (!*end && end[-1] == '+')
            break;
        if (!read_tres_item(amounts, text, end, error))
            return false;
        text = end + (*end == ',');
    }
    return true;
}

int32_t gres_gpus(const char *text)
{
    int64_t total = 0;
    while (*text) {
        char item[128];
        size_t length = strcspn(text, ",(");
        g_strlcpy(item, text, MIN(sizeof item, length + 1));
        const char *name = item + (g_str_has_prefix(item, "gres") && item[4] ? strlen("gres/") : 0);
        int64_t count = 0;
        if (strcmp(name, "gpu") == 0)
            total++;
        else if (g_str_has_prefix(name, "gpu:"))
            total += value_is_digits(strrchr(name, ':') + 1, &count) ? as_count(count) : 1;
        text += length;
        if (*text == '(')
            text = strchrnul(text, ')');
        text += *text != '\0';
    }
    return as_count(total);
}

bool memory_wish_read(struct memory_wish *wish, const char *text, GError **error)
{
    char size[32];
    size_t length = g_strlcpy(size, text, sizeof size);
    if (length > 1 && length < sizeof size && strchr("cn?", size[length - 1])) {
        wish->per = size[length - 1];
        size[length - 1] = '\0';
    }
    if (!value_size(size, &wish->size_mib, error))
        return false;
    if (wish->per == 'n' && wish->size_mib >= PER_CPU_FLAG && wish->size_mib < 2 * PER_CPU_FLAG)
        *wish = (struct memory_wish){wish->size_mib - PER_CPU_FLAG, 'c'};
    return true;
}

static void fill_gaps(struct tres *amounts, const struct tres *from)
{
    amounts->cpus = amounts->cpus ? amounts->cpus : from->cpus;
    amounts->gpus = amounts->gpus ? amounts->gpus : ABS(from->gpus);
    amounts->nodes = amounts->nodes ? amounts->nodes : from->nodes;
    amounts->memory_mib = amounts->memory_mib ? amounts->memory_mib : from->memory_mib;
}

static int64_t wished_memory_mib(const struct memory_wish *wish, int32_t cpus, int32_t nodes)
{
    int32_t times = 1;
    if (wish->per == 'c' || wish->per == 'n')
        times = MAX(wish->per == 'c' ? cpus : nodes, 1);
    return wish->size_mib > SIZE_MAX_MIB / times ? SIZE_MAX_MIB : wish->size_mib * times;
}

/* As with --gres, they are on one node unless more are counted. */
static void settle_gres_gpus(struct draft *draft)
{
    struct tres *asked = &draft->requested;
    if (!asked->nodes)
        asked->nodes = draft->allocated.nodes ? draft->allocated.nodes
                                              : MAX(asked->gpus / draft->gres_gpus, 1);
    asked->gpus = MAX(asked->gpus, as_count((int64_t)draft->gres_gpus * asked->nodes));
    if (!draft->record.request.gpu_type)
        draft->record.request.gpu_type = draft->gres_gpu_type;
}

static void settle_amounts(struct draft *draft)
{
    struct tres *asked = &draft->requested;
    struct tres *given = &draft->allocated;
    fill_gaps(asked, &draft->requested_tres);
    draft->record.nodes_are_least |= draft->is_slurms && asked->nodes > 0;
    if (draft->record.request.memory_basis == MEMORY_PER_NODE && !asked->memory_mib) {
        asked->memory_mib = draft->plain.memory_mib;
        draft->plain.memory_mib = 0;
    }
    /* mete leaves out of `requested_` columns only what was not asked for. */
    if (!draft->record.from_mete || !asked->cpus)
        fill_gaps(asked, &draft->plain);
    fill_gaps(given, &draft->allocated_tres);
    fill_gaps(given, &draft->plain);
    if (!given->nodes && draft->record.node_list && draft->is_slurms) {
        given->nodes = (int32_t)hostlist_count(draft->record.node_list, HOSTLIST_MAX_NAMES, NULL);
        draft->record.nodes_are_least = true;
    }
    int32_t nodes = MAX(given->nodes ? given->nodes : asked->nodes, 1);
    if (!asked->memory_mib)
        asked->memory_mib =
            wished_memory_mib(&draft->memory_wish, asked->cpus ? asked->cpus : given->cpus, nodes);
    if (draft->gres_gpus > 0)
        settle_gres_gpus(draft);
    if (!asked->gpus && !given->gpus) {
        asked->gpus = as_count((int64_t)draft->requested_gpus_per_node * nodes);
        given->gpus = as_count((int64_t)draft->allocated_gpus_per_node * nodes);
    }

    struct job_record *record = &draft->record;
    record->request.cpus = asked->cpus || draft->has_cpus ? asked->cpus : CPUS_UNKNOWN;
    record->request.gpus = asked->gpus;
    record->request.nodes = asked->nodes;
    record->request.memory_mib = asked->memory_mib;
    record->allocated_cpus = given->cpus;
    record->allocated_gpus = given->gpus;
    record->allocated_nodes = given->nodes;
    record->allocated_memory_mib = given->memory_mib;
}

/* An instant that comes too early may lie in the hour that is repeated when clocks go back. */
static void keep_after(const struct dates *dates, int64_t earliest_s, int64_t *time_s)
{
    if (dates && *time_s != TIME_NONE && *time_s < earliest_s)
        *time_s = dates_second_reading(dates, *time_s);
}

static const char *only_gpu_type(const struct tres *tres)
{
    return tres->has_several_gpu_types ? NULL : tres->gpu_type;
}

static void settle_tres(struct draft *draft)
{
    struct job_record *record = &draft->record;
    const struct tres *given = &draft->allocated_tres;
    /* Where a file has no request, the allocation stands for it. */
    const struct tres *asked =
        draft->requested_tres.cpus || draft->requested_tres.gpus ? &draft->requested_tres : given;
    if (!record->request.gpu_type)
        record->request.gpu_type = only_gpu_type(asked);
    if (!record->request.licenses)
        record->request.licenses = asked->licenses;
    if (!record->allocated_gpu_type)
        record->allocated_gpu_type = only_gpu_type(given);
    if (record->billing < 0 && given->has_billing)
        record->billing = given->billing;
}

/* Slurm has given a start to jobs that were cancelled while they waited, or that wait still. */
static bool never_started(const struct draft *draft, bool has_no_nodes)
{
    const struct job_record *record = &draft->record;
    bool took_time =
        record->runtime_s == TIME_NONE
            ? record->node_list && record->start_s != TIME_NONE && record->end_s > record->start_s
            : record->runtime_s > 0;
    if (took_time)
        return false;
    if (record->state == JOB_PENDING || has_no_nodes ||
        (draft->got_no_nodes && record->state != JOB_COMPLETED))
        return true;
    bool took_none = record->runtime_s == 0 || record->end_s == record->start_s;
    return draft->is_slurms && took_none &&
           (record->state == JOB_CANCELLED || draft->missed_deadline) && !record->node_list &&
           !draft->allocated_tres.cpus && !draft->allocated.nodes;
}

static void settle_state(struct draft *draft, bool has_no_nodes)
{
    struct job_record *record = &draft->record;
    if (!draft->has_state && draft->end_is_unknown)
        record->state = record->start_s == TIME_NONE ? JOB_PENDING : JOB_RUNNING;
    if (never_started(draft, has_no_nodes))
        record->start_s = TIME_NONE;
    else if (record->state == JOB_PENDING && record->start_s != TIME_NONE &&
             record->end_s != TIME_NONE)
        record->state = JOB_REQUEUED; /* the row has the state that followed the run */
    /* The default state must not pass for evidence that it ran. */
    if (!draft->has_state && draft->has_times && record->state == JOB_COMPLETED &&
        record->start_s == TIME_NONE && record->runtime_s <= 0 && draft->held_cpu_s <= 0 &&
        record->cpu_time_s <= 0)
        record->state = JOB_CANCELLED;
}

static void settle_waits(struct draft *draft)
{
    struct job_record *record = &draft->record;
    if (record->start_s == TIME_NONE && record->submit_s != TIME_NONE && draft->wait_s != TIME_NONE)
        record->start_s = record->submit_s + draft->wait_s;
    if (record->eligible_s == TIME_NONE && draft->eligible_wait_s != TIME_NONE &&
        record->start_s >= draft->eligible_wait_s)
        record->eligible_s = record->start_s - draft->eligible_wait_s;
}

static bool settle_instants(struct draft *draft, const struct dates *dates, GError **error)
{
    struct job_record *record = &draft->record;
    if (record->start_s == TIME_NONE)
        return true;
    keep_after(dates, record->submit_s, &record->eligible_s);
    keep_after(dates, record->submit_s, &record->start_s);
    keep_after(dates, record->start_s + MAX(record->runtime_s, 0), &record->end_s);
    if (record->runtime_s != TIME_NONE || record->end_s == TIME_NONE)
        return true;
    if (draft->suspended_s)
        record->runtime_s = MAX(record->end_s - record->start_s - draft->suspended_s, 0);
    return record->end_s >= record->start_s || failure(error, "`end` is before `start`");
}

/* CPU-seconds held give the run time from the CPUs, or the reverse. */
static void settle_held_time(struct draft *draft)
{
    struct job_record *record = &draft->record;
    bool has_span = record->start_s != TIME_NONE && record->end_s != TIME_NONE;
    int64_t runtime_s = record->runtime_s == TIME_NONE && has_span ? record->end_s - record->start_s
                                                                   : record->runtime_s;
    int32_t cpus = record->allocated_cpus ? record->allocated_cpus : record->request.cpus;
    if (runtime_s == TIME_NONE && draft->held_cpu_s > 0 && cpus > 0)
        record->runtime_s = MIN(llround(draft->held_cpu_s / cpus), DURATION_MAX_S);
    else if (runtime_s == TIME_NONE)
        record->runtime_s = draft->rough_runtime_s;
    else if (runtime_s > 0 && draft->held_cpu_s > 0 && !record->allocated_cpus)
        record->allocated_cpus = as_count(llround(draft->held_cpu_s / (double)runtime_s));
}

struct step_use draft_use(const struct draft *draft)
{
    struct step_use use = draft->use;
    if (use.cpu_time_s < 0 && draft->user_cpu_s + draft->system_cpu_s > 0)
        use.cpu_time_s = draft->user_cpu_s + draft->system_cpu_s;
    if (use.peak_memory_mib <= 0)
        use.peak_memory_mib = draft->task_memory_mib * MAX(draft->tasks, 1);
    use.peak_memory_mib = CLAMP(use.peak_memory_mib, draft->task_memory_mib, (double)MEASURE_MAX);
    if (use.gpu_percent < 0 && draft->task_gpu_percent >= 0)
        use.gpu_percent = draft->task_gpu_percent * MAX(draft->tasks, 1);
    return use;
}

bool draft_finish(struct draft *draft, const struct dates *dates, GError **error)
{
    struct job_record *record = &draft->record;
    /* A star marks a wckey that was given by default. */
    const char *wckey = draft->wckey ? draft->wckey + (*draft->wckey == '*') : "";
    if (!record->tag)
        record->tag = *wckey ? wckey : draft->comment;
    if (!record->id)
        record->id = record->raw_id;
    if (record->reason && strcmp(record->reason, "None") == 0)
        record->reason = NULL;
    /* A narrow column cuts this, and any list of nodes, short. */
    bool has_no_nodes = record->node_list && (g_str_has_prefix(record->node_list, "None assi") ||
                                              strcmp(record->node_list, "(null)") == 0);
    if (has_no_nodes)
        record->node_list = NULL;
    settle_waits(draft);
    settle_state(draft, has_no_nodes);
    if (record->node_list && g_str_has_suffix(record->node_list, "+"))
        record->node_list = NULL;
    settle_tres(draft);
    settle_amounts(draft);
    if (!settle_instants(draft, dates, error))
        return false;
    settle_held_time(draft);
    struct step_use use = draft_use(draft);
    step_use_apply(&use, record);
    return true;
}
