#include "analysis/job_frame.h"

#include "analysis/coverage.h"
#include "analysis/ranks.h"
#include "analysis/size_classes.h"
#include "base/multimap.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define UNTYPED_GPUS "(untyped)"

struct account_facts {
    uint32_t parent;
    bool matches;
};

const char *dimension_name(enum dimension dimension)
{
    static const char *const names[] = {"user",  "account",   "partition", "qos",
                                        "tag",   "node_type", "gpu_type",  "size",
                                        "month", "year",      "job"};
    return names[dimension];
}

struct crossed_text crossed_name(const enum dimension crossed[2])
{
    struct crossed_text out;
    g_snprintf(out.text, sizeof out.text, "%s,%s", dimension_name(crossed[0]),
               dimension_name(crossed[1]));
    return out;
}

struct job_frame *job_frame_new(const struct query *query)
{
    struct job_frame *job_frame = g_new0(struct job_frame, 1);
    job_frame->query = *query;
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        names_init(&job_frame->names[by]);
    size_classes_name(&job_frame->names[BY_SIZE]);
    names_init(&job_frame->families);
    job_frame->accounts = g_array_new(false, false, sizeof(struct account_facts));
    g_array_append_vals(job_frame->accounts,
                        &(struct account_facts){.matches = !query->filters[BY_ACCOUNT]}, 1);
    job_frame->efficiencies = g_array_new(false, false, sizeof(struct efficiency));
    job_frame->ids = g_string_chunk_new(1 << 16);
    site_facts_init(&job_frame->site);
    return job_frame;
}

void job_frame_free(struct job_frame *job_frame)
{
    if (!job_frame)
        return;
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        names_release(&job_frame->names[by]);
    names_release(&job_frame->families);
    g_array_unref(job_frame->accounts);
    g_array_unref(job_frame->efficiencies);
    g_string_chunk_free(job_frame->ids);
    site_facts_clear(&job_frame->site);
    slices_clear(&job_frame->months);
    slices_clear(&job_frame->years);
    g_free(job_frame->splits);
    g_clear_pointer(&job_frame->prices, g_array_unref);
    g_free(job_frame->rows);
    g_free(job_frame);
}

void job_frame_drop_rows(struct job_frame *job_frame)
{
    g_clear_pointer(&job_frame->rows, g_free);
    job_frame->count = job_frame->capacity = 0;
}

bool job_frame_is_personal(const struct job_frame *job_frame)
{
    const char *users = job_frame->query.filters[BY_USER];
    return users && !strchr(users, ',');
}

double job_frame_capacity(const struct job_frame *job_frame, enum held held)
{
    uint32_t needed = FIELD_START | (held == HELD_MEMORY ? FIELD_MEMORY : 0);
    return (job_frame->fields & needed) == needed ? job_frame->site.capacity[held] : 0;
}

static struct account_facts account_at(const struct job_frame *job_frame, uint32_t account)
{
    return g_array_index(job_frame->accounts, struct account_facts, account);
}

uint32_t job_frame_parent(const struct job_frame *job_frame, uint32_t account)
{
    return account_at(job_frame, account).parent;
}

struct efficiency *job_frame_efficiency(const struct job_frame *job_frame, const struct row *row)
{
    return row->efficiency
               ? &g_array_index(job_frame->efficiencies, struct efficiency, row->efficiency - 1)
               : NULL;
}

/* FNV-1a. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

/* `relax_07` and `relax_8` are both `relax_#`. */
static uint32_t family_of(struct job_frame *job_frame, const char *name)
{
    char family[80];
    size_t length = 0;
    for (; name && *name && length + 1 < sizeof family; name++) {
        if (!g_ascii_isdigit(*name))
            family[length++] = *name;
        else if (!g_ascii_isdigit(name[1]))
            family[length++] = '#';
    }
    family[length] = '\0';
    return names_number(&job_frame->families, family);
}

/* Numbers those above it too. A filter that names an account lets through all below it. */
static uint32_t number_account(struct job_frame *job_frame, const char *name)
{
    uint32_t number = names_find(&job_frame->names[BY_ACCOUNT], name);
    if (number != NO_NAME || !name || !*name)
        return number;
    uint32_t parent = number_account(job_frame, site_facts_parent(&job_frame->site, name));
    bool parent_matches = account_at(job_frame, parent).matches;
    struct account_facts account = {parent_matches ? parent : NO_NAME,
                                    parent_matches ||
                                        text_list_has(job_frame->query.filters[BY_ACCOUNT], name)};
    g_array_append_val(job_frame->accounts, account);
    return names_number(&job_frame->names[BY_ACCOUNT], name);
}

static void name_row(struct job_frame *job_frame, struct row *row, const struct job_record *record)
{
    const char *tag =
        record->tag ? record->tag : tagger_tag(job_frame->query.tagger, record->request.name);
    const char *texts[FILTER_COUNT] = {record->request.user, NULL, record->request.partition,
                                       record->request.qos, tag};
    row->names[BY_ACCOUNT] = number_account(job_frame, record->request.account);
    row->matches = account_at(job_frame, row->names[BY_ACCOUNT]).matches;
    for (enum dimension by = 0; by < FILTER_COUNT; by++) {
        const char *filter = job_frame->query.filters[by];
        if (by == BY_ACCOUNT)
            continue;
        row->names[by] = names_number(&job_frame->names[by], texts[by]);
        if (filter && !(texts[by] && text_list_has(filter, texts[by])))
            row->matches = false;
    }
    job_frame->fields |= tag ? FIELD_TAG : 0;
}

bool job_frame_lets_through(struct job_frame *job_frame, const struct job_record *record)
{
    struct row row = {0};
    name_row(job_frame, &row, record);
    return row.matches;
}

static void measure_row(struct job_frame *job_frame, struct row *row,
                        const struct job_record *record)
{
    struct efficiency efficiency;
    if (!efficiency_of(record, &efficiency))
        return;
    job_frame->has_measurements = true;
    if (row->matches) {
        efficiency.id = g_string_chunk_insert(job_frame->ids, record->id);
        row->efficiency = g_array_append_val(job_frame->efficiencies, efficiency)->len;
    }
}

static const char *gpu_type_of(const struct job_record *record, const char *type_on_nodes)
{
    if (record->allocated_gpus == 0 && record->request.gpus == 0)
        return NULL;
    const char *type = record->allocated_gpu_type;
    type = type ? type : record->request.gpu_type;
    type = type ? type : type_on_nodes;
    return type ? type : UNTYPED_GPUS;
}

/* The names by which nothing is filtered. */
static void describe_row(struct job_frame *job_frame, struct row *row,
                         const struct job_record *record)
{
    struct names *names = job_frame->names;
    struct node_type_facts nodes = {0};
    if (record->node_list)
        nodes = site_facts_type_of(&job_frame->site, record->node_list);
    row->names[BY_NODE_TYPE] = names_number(&names[BY_NODE_TYPE], nodes.name);
    row->names[BY_GPU_TYPE] =
        names_number(&names[BY_GPU_TYPE], gpu_type_of(record, nodes.gpu_type));
    if (row->has_cpus)
        row->names[BY_SIZE] = size_class_of(row->cpus ? row->cpus : record->request.cpus);
    if (job_frame->query.dimensions & 1U << BY_JOB)
        row->names[BY_JOB] = names_number(&names[BY_JOB], record->id);
    if (row->efficiency || row->accuracy == ACCURACY_OVERSTAYER || job_frame_is_personal(job_frame))
        row->family = family_of(job_frame, record->request.name);
}

static void time_row(struct row *row, const struct job_record *record)
{
    bool has_submit = record->submit_s != TIME_NONE;
    row->submit_s = record->submit_s;
    row->start_s = record->start_s;
    row->runtime_s = record->runtime_s;
    if (!row->ran) {
        row->start_s = has_submit ? record->submit_s : record->end_s;
        row->runtime_s = has_submit ? MAX(0, record->end_s - record->submit_s) : 0;
    }
    if (row->ran_untimed) {
        row->has_wait = has_submit && record->start_s != TIME_NONE;
        row->runtime_s = row->has_wait ? MAX(0, record->start_s - record->submit_s) : 0;
        row->start_s = row->start_s == TIME_NONE ? record->start_s : row->start_s;
    }
    row->limit_s =
        record->request.time_limit_s <= INT32_MAX ? (int32_t)record->request.time_limit_s : 0;
    int64_t eligible_s = record->eligible_s;
    if (eligible_s == TIME_NONE && record->request.begin_s)
        eligible_s = record->request.begin_s;
    row->held_s = has_submit && eligible_s != TIME_NONE
                      ? (int32_t)CLAMP(eligible_s - record->submit_s, 0, INT32_MAX)
                      : -1;
}

struct row *job_frame_add(struct job_frame *job_frame, const struct job_record *record)
{
    if (job_frame->count == job_frame->capacity) {
        job_frame->capacity = MAX(1024, 2 * job_frame->capacity);
        job_frame->rows = g_renew(struct row, job_frame->rows, job_frame->capacity);
    }
    struct row *row = &job_frame->rows[job_frame->count++];
    *row = (struct row){
        .cpus = MAX(0, record->allocated_cpus),
        .gpus = record->allocated_gpus,
        .memory_mib = record->allocated_memory_mib,
        .lacks_billing = job_record_ran(record) && record->billing < 0,
        .accuracy = ACCURACY_UNKNOWN,
        .ran = job_record_ran(record),
        .ran_untimed = job_record_ran_untimed(record),
        .has_cpus = record->request.cpus != CPUS_UNKNOWN,
        .unfinished = job_record_unfinished(record),
        .interrupted = job_record_interrupted(record),
        .was_evicted = record->state == JOB_PREEMPTED,
        .was_requeued = record->state == JOB_REQUEUED,
        .is_near_miss = record->is_near_miss,
    };
    time_row(row, record);
    if (row->ran && !row->unfinished && row->limit_s > 0)
        row->accuracy = accuracy_classify(&job_frame->query.accuracy, row->runtime_s, row->limit_s,
                                          record->state == JOB_TIMEOUT);
    name_row(job_frame, row, record);
    measure_row(job_frame, row, record);
    if (row->matches)
        describe_row(job_frame, row, record);
    job_frame->has_interrupted_runs |= row->interrupted;
    job_frame->has_waiting_jobs |= row_still_waits(row);
    job_frame->has_held_jobs |= row->held_s != 0;
    job_frame->has_billing |= row->ran && !row->lacks_billing;
    job_frame->is_complete |= record->from_swf || record->from_mete;
    row->job_key = hash_text((uint64_t)row->names[BY_USER] << 32 | 1, record->id);
    job_frame->fields |= job_record_fields(record);
    return row;
}

static bool is_later_run(const struct row *row, const struct row *other)
{
    if (row->interrupted != other->interrupted)
        return other->interrupted;
    return row_last_s(row) != row_last_s(other) ? row_last_s(row) > row_last_s(other) : row > other;
}

/* Ids are used again, but a job that runs again is back in the queue at once. */
static bool is_same_job(const struct row *row, const struct row *interrupted)
{
    return row->interrupted || row->submit_s == TIME_NONE || interrupted->submit_s == TIME_NONE ||
           (row->submit_s <= row_last_s(interrupted) + REQUEUE_WITHIN_S &&
            row_last_s(row) >= interrupted->submit_s);
}

static int compare_runs(const void *left, const void *right)
{
    const struct row *a = *(const struct row *const *)left;
    const struct row *b = *(const struct row *const *)right;
    return a == b ? 0 : is_later_run(a, b) ? 1 : -1;
}

/* After a resize Slurm begins a row that was submitted as it started, and so shows no wait. */
static bool continues_run(const struct row *earlier, const struct row *row)
{
    return earlier->was_requeued && earlier->ran && row->ran && row->start_s <= row_last_s(earlier);
}

/* Gives the last of a job's runs, in their order, the job's one wait. Slurm dates an evicted job's
 * submission anew, but its wait goes on, as in a replay. Any other requeue begins a new one. */
static void settle_wait(struct row **runs, guint count)
{
    const struct row *waiter = runs[0];
    int64_t since_s = waiter->submit_s;
    int64_t waiter_since_s = since_s;
    for (guint i = 1; i < count; i++) {
        if (!runs[i - 1]->was_evicted || since_s == TIME_NONE || runs[i]->submit_s < since_s)
            since_s = runs[i]->submit_s;
        if (!continues_run(runs[i - 1], runs[i])) {
            waiter = runs[i];
            waiter_since_s = since_s;
        }
    }
    struct row *last = runs[count - 1];
    if (!last->ran || waiter_since_s == TIME_NONE || last->submit_s <= waiter_since_s)
        return;
    int64_t before_s = waiter->submit_s - waiter_since_s;
    last->held_s =
        waiter->held_s < 0 ? waiter->held_s : (int32_t)MIN(waiter->held_s + before_s, INT32_MAX);
    last->submit_s = last->start_s - MAX(waiter->start_s - waiter_since_s, 0);
}

static void settle_waits(struct job_frame *job_frame, GHashTable *last_runs)
{
    g_autoptr(GHashTable) earlier_runs = multimap_new(NULL, NULL);
    for (struct row *row = job_frame->rows; row < job_frame->rows + job_frame->count; row++)
        if (row->ran_again)
            g_ptr_array_add(
                multimap_list(earlier_runs, g_hash_table_lookup(last_runs, &row->job_key)), row);
    GHashTableIter jobs;
    g_hash_table_iter_init(&jobs, earlier_runs);
    for (void *last = NULL, *list = NULL; g_hash_table_iter_next(&jobs, &last, &list);) {
        GPtrArray *runs = list;
        g_ptr_array_sort(runs, compare_runs);
        g_ptr_array_add(runs, last);
        settle_wait((struct row **)runs->pdata, runs->len);
    }
}

/* A run that was cut short says nothing of how well its owner judged the limit. */
static void mark_runs_that_ran_again(struct job_frame *job_frame)
{
    g_autoptr(GHashTable) last_runs = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct row *end = job_frame->rows + job_frame->count;
    for (struct row *row = job_frame->rows; row < end; row++)
        if (row->interrupted)
            g_hash_table_insert(last_runs, &row->job_key, row);
    for (struct row *row = job_frame->rows; row < end; row++) {
        const struct row *last = g_hash_table_lookup(last_runs, &row->job_key);
        if (last && is_same_job(row, last) && is_later_run(row, last))
            g_hash_table_insert(last_runs, &row->job_key, row);
    }
    for (struct row *row = job_frame->rows; row < end; row++) {
        const struct row *last =
            row->interrupted ? g_hash_table_lookup(last_runs, &row->job_key) : row;
        row->ran_again = last != row;
        if (row->ran_again)
            row->accuracy = ACCURACY_UNKNOWN;
    }
    settle_waits(job_frame, last_runs);
}

/* They have waited until the history was written, and belong to that time. */
static void date_waiting_jobs(struct job_frame *job_frame)
{
    int64_t now_s = MAX(job_frame->setting.now_s, coverage_extent(job_frame).until_s);
    for (struct row *row = job_frame->rows; row < job_frame->rows + job_frame->count; row++)
        if (row_still_waits(row) && row->submit_s != TIME_NONE)
            row->runtime_s = now_s - row->submit_s;
}

/* An edge that the query puts among the input's dates is believed. */
static void find_period(struct job_frame *job_frame)
{
    struct span period = job_frame_period(job_frame);
    struct span extent = coverage_extent(job_frame);
    struct span covered = coverage_of(job_frame, extent);
    if (period.from_s >= extent.from_s || period.until_s <= covered.from_s)
        covered.from_s = extent.from_s;
    if (period.until_s <= extent.until_s || period.from_s >= covered.until_s)
        covered.until_s = extent.until_s;
    job_frame->extent = span_overlap(extent, period);
    job_frame->covered = span_overlap(covered, period);
}

static struct slices name_slices(struct job_frame *job_frame, enum dimension by)
{
    struct slices slices = job_frame_slices(job_frame, by == BY_MONTH ? SLICE_MONTH : SLICE_YEAR);
    for (uint32_t i = 0; i < slices_count(&slices); i++)
        names_number(&job_frame->names[by], slices.names->pdata[i]);
    return slices;
}

struct slices job_frame_slices(const struct job_frame *job_frame, enum slice_unit unit)
{
    return slices_of(job_frame->extent.from_s,
                     MIN(job_frame->extent.until_s, job_frame->setting.until_s - 1), unit,
                     job_frame->setting.zone);
}

void job_frame_close(struct job_frame *job_frame, const struct job_frame_setting *setting)
{
    job_frame->setting = *setting;
    if (job_frame->has_interrupted_runs)
        mark_runs_that_ran_again(job_frame);
    if (job_frame->has_waiting_jobs)
        date_waiting_jobs(job_frame);
    find_period(job_frame);
    job_frame->months = name_slices(job_frame, BY_MONTH);
    job_frame->years = name_slices(job_frame, BY_YEAR);
    bool has_period = setting->from_s != TIME_NONE || setting->until_s != TIME_NEVER;
    for (size_t i = 0; i < job_frame->count; i++) {
        struct row *row = &job_frame->rows[i];
        int64_t last_s = row_last_s(row);
        bool is_dated = last_s != TIME_NONE;
        row->selected =
            row->matches &&
            (is_dated ? last_s >= setting->from_s && last_s < setting->until_s : !has_period);
        if (row->selected && is_dated) {
            row->names[BY_MONTH] = slices_index(&job_frame->months, last_s) + 1;
            row->names[BY_YEAR] = slices_index(&job_frame->years, last_s) + 1;
        }
    }
}

double *job_frame_measure(const struct job_frame *job_frame,
                          double (*measure)(const struct row *row))
{
    double *values = g_new(double, job_frame->count);
    for (size_t i = 0; i < job_frame->count; i++)
        values[i] = job_frame->rows[i].selected ? measure(&job_frame->rows[i]) : NAN;
    return values;
}

struct row_order job_frame_order(const struct job_frame *job_frame,
                                 int64_t (*time_of)(const struct row *))
{
    struct timed_index *items = g_new(struct timed_index, job_frame->count);
    size_t count = 0;
    for (size_t i = 0; i < job_frame->count; i++) {
        int64_t time_s = time_of(&job_frame->rows[i]);
        if (time_s != TIME_NONE)
            items[count++] = (struct timed_index){time_s, (uint32_t)i};
    }
    return (struct row_order){indices_by_time(items, count), count};
}

guint row_likeness_hash(const void *data)
{
    const struct row *row = data;
    return (row->names[BY_USER] * 31 + row->family) * 31 + (guint)row->cpus;
}

gboolean rows_are_alike(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return a->names[BY_USER] == b->names[BY_USER] && a->family == b->family && a->cpus == b->cpus;
}
