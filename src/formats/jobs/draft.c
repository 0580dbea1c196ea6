#include "formats/jobs/draft.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "formats/jobs/values.h"

#include <math.h>
#include <string.h>

void draft_begin(struct draft *draft)
{
    static const struct draft blank = {.record = JOB_RECORD_BLANK,
                                       .wait_s = TIME_NONE,
                                       .eligible_wait_s = TIME_NONE,
                                       .rough_runtime_s = TIME_NONE,
                                       .use = NO_STEP_USE,
                                       .task_gpu_percent = NOT_MEASURED};
    size_t size = sizeof blank;
    __asm__("" : "+r"(size)); /* hidden from GCC, whose own copy takes thrice as long as libc's */
    memcpy(draft, &blank, size);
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

static void settle_counted_gpus(struct draft *draft, int32_t nodes)
{
    const struct counted_gpus *gres = &draft->requested_gres;
    int64_t on_nodes = (int64_t)MAX(gres->per_node, draft->gpus_per_node) * nodes;
    int64_t for_tasks = (int64_t)gres->per_task * MAX(draft->tasks, nodes);
    draft->requested.gpus = as_count(MAX(gres->in_all, MAX(on_nodes, for_tasks)));
    draft->allocated.gpus = draft->allocated_gres.in_all;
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
    if (!asked->cpus)
        asked->cpus = as_count(MAX((int64_t)draft->cpus_per_node * nodes,
                                   (int64_t)draft->cpus_per_task * MAX(draft->tasks, nodes)));
    if (!asked->memory_mib)
        asked->memory_mib =
            wished_memory_mib(&draft->memory_wish, asked->cpus ? asked->cpus : given->cpus, nodes);
    if (draft->gres_gpus > 0)
        settle_gres_gpus(draft);
    if (!asked->gpus && !given->gpus)
        settle_counted_gpus(draft, nodes);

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
        record->request.gpu_type =
            draft->requested_gres.type ? draft->requested_gres.type : only_gpu_type(asked);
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

/* Databases write 0 for a time that never came, and Slurm has written 2^32 - 2; in any zone. */
static void forget_placeholder(int64_t *time_s)
{
    if (*time_s <= DAY_S || (*time_s > UINT32_MAX - DAY_S && *time_s < UINT32_MAX + DAY_S))
        *time_s = TIME_NONE;
}

static void forget_placeholders(struct job_record *record)
{
    int64_t last_s = MAX(record->submit_s, MAX(record->start_s, record->end_s));
    if (last_s < FIRST_REAL_DATE_S ||
        (record->submit_s <= DAY_S && record->start_s <= DAY_S && record->submit_s != TIME_NONE))
        return;
    forget_placeholder(&record->submit_s);
    forget_placeholder(&record->eligible_s);
    forget_placeholder(&record->start_s);
    forget_placeholder(&record->end_s);
    /* It was counted from such a start. */
    if (record->start_s == TIME_NONE && record->runtime_s >= FIRST_REAL_DATE_S)
        record->runtime_s = TIME_NONE;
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
    if (use.cpu_time_s < 0 && draft->task_cpu_s > 0)
        use.cpu_time_s = MIN(draft->task_cpu_s * MAX(draft->tasks, 1), (double)MEASURE_MAX);
    use.energy_j = MAX(use.energy_j, draft->allocated_tres.energy_j);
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
    forget_placeholders(record);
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
