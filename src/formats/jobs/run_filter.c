#include "formats/jobs/run_filter.h"

#include <string.h>

#define FIRST_CAPACITY 1024
#define SLOTS_IN_A_PAGE 256

struct run_key {
    uint64_t job;   /* never 0 */
    uint32_t start; /* 0 if it has none */
    uint16_t outcome;
    uint16_t dump; /* the last that had it */
};

/* Runs of a job beyond the first that was met, and copies of that one. Few jobs have any. */
struct further_run {
    uint64_t run;
    uint32_t copies; /* the most in any one dump */
    uint32_t copies_in_dump;
    uint16_t dump;
};

struct held_run {
    struct run_key key;
    struct job_record record;
    struct row_origin origin;
};

struct rising_job {
    struct run_key key;
    uint64_t number;
};

struct run_filter {
    struct run_key *slots; /* one for each other job, by open addressing */
    size_t capacity;       /* a power of two */
    size_t count;
    /* Ids mostly rise, and a job with the highest so far is new without a look at any other. Such
     * jobs are kept in that order and take no slot, which would be far from the last in memory. */
    struct rising_job *rising;
    size_t rising_count;
    size_t rising_capacity;
    GHashTable *further_runs;
    GHashTable *last_starts; /* a run_key for each job with further runs */
    GHashTable *held_by_job; /* the last unfinished record of each job */
    GPtrArray *held;
    guint taken;
    int64_t twins;
    GStringChunk *strings;
};

struct run_filter *run_filter_new(void)
{
    struct run_filter *filter = g_new0(struct run_filter, 1);
    filter->capacity = FIRST_CAPACITY;
    filter->slots = g_new0(struct run_key, filter->capacity);
    filter->further_runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    filter->last_starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    filter->held_by_job = g_hash_table_new(g_int64_hash, g_int64_equal);
    filter->held = g_ptr_array_new_with_free_func(g_free);
    filter->strings = g_string_chunk_new(1 << 16);
    return filter;
}

void run_filter_free(struct run_filter *filter)
{
    if (!filter)
        return;
    g_free(filter->slots);
    g_free(filter->rising);
    g_hash_table_unref(filter->further_runs);
    g_hash_table_unref(filter->last_starts);
    g_hash_table_unref(filter->held_by_job);
    g_ptr_array_unref(filter->held);
    g_string_chunk_free(filter->strings);
    g_free(filter);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

static uint64_t mix_text(uint64_t hash, const char *text, const char *end)
{
    uint64_t word = 0;
    for (; *text && text != end; text++) {
        if (word >> 48) {
            hash = mix(hash, word);
            word = 0;
        }
        word = word << 8 | (unsigned char)*text;
    }
    return mix(mix(hash, word), *text != '\0');
}

static struct run_key key_of(const struct job_record *record, int dump)
{
    bool started = record->start_s != TIME_NONE;
    /* The tasks of an array that still wait, `12_[3-9]`, are one record under a changing name. */
    const char *range = started ? NULL : strstr(record->id, "_[");
    uint64_t job = mix(mix_text(1, record->id, range), (uint64_t)record->submit_s);
    uint64_t outcome = mix(1, (uint64_t)MAX(record->runtime_s, 0));
    /* Without a real date an id says little: ids come round, and made-up workloads count from 1. */
    if (record->submit_s < FIRST_REAL_DATE_S)
        job = mix_text(job, record->request.user, NULL);
    if (record->start_s < FIRST_REAL_DATE_S)
        outcome = mix(mix(outcome, record->state), (uint64_t)record->allocated_cpus);
    return (struct run_key){job + !job, started ? (uint32_t)record->start_s + 1 : 0,
                            (uint16_t)outcome, (uint16_t)dump};
}

/* The job's slot, or the empty one where it belongs. */
static struct run_key *slot_of(const struct run_filter *filter, uint64_t job)
{
    size_t mask = filter->capacity - 1;
    size_t index = job & mask;
    while (filter->slots[index].job && filter->slots[index].job != job)
        index = (index + 1) & mask;
    return &filter->slots[index];
}

static void grow(struct run_filter *filter)
{
    g_autofree struct run_key *old = filter->slots;
    size_t old_capacity = filter->capacity;
    filter->capacity *= 2;
    filter->slots = g_new0(struct run_key, filter->capacity);
    /* A fresh page that is read before it is written faults twice. */
    for (size_t i = 0; i < filter->capacity; i += SLOTS_IN_A_PAGE)
        ((volatile struct run_key *)filter->slots)[i].job = 0;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].job)
            *slot_of(filter, old[i].job) = old[i];
}

static void fill_slot(struct run_filter *filter, struct run_key *slot, struct run_key key)
{
    *slot = key;
    if (++filter->count > filter->capacity / 4 * 3)
        grow(filter);
}

/* All ids of one job begin with the same number. */
static uint64_t number_of(const char *id)
{
    uint64_t number = 0;
    for (; *id >= '0' && *id <= '9'; id++)
        number = number * 10 + (uint64_t)(*id - '0');
    return number;
}

/* False unless its number is the highest so far. */
static bool add_rising(struct run_filter *filter, struct rising_job job)
{
    if (job.number <= (filter->rising_count ? filter->rising[filter->rising_count - 1].number : 0))
        return false;
    if (filter->rising_count == filter->rising_capacity) {
        filter->rising_capacity = MAX(FIRST_CAPACITY, 2 * filter->rising_capacity);
        filter->rising = g_renew(struct rising_job, filter->rising, filter->rising_capacity);
    }
    filter->rising[filter->rising_count++] = job;
    return true;
}

/* The search goes back from the end in growing steps, as the job is mostly near there. */
static struct rising_job *rising_with(const struct run_filter *filter, uint64_t number)
{
    size_t high = filter->rising_count; /* all from here on are above the number */
    size_t step = 1;
    for (; step < high && filter->rising[high - step].number > number; step *= 2)
        high -= step;
    size_t low = high - MIN(step, high);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (filter->rising[middle].number == number)
            return &filter->rising[middle];
        if (filter->rising[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* The first finished run of the job that has this id, or the empty slot where that belongs. */
static struct run_key *first_run_of(const struct run_filter *filter, const char *id, uint64_t job)
{
    struct rising_job *rising = rising_with(filter, number_of(id));
    return rising && rising->key.job == job ? &rising->key : slot_of(filter, job);
}

static enum verdict offer_further(struct run_filter *filter, struct run_key key,
                                  bool ids_are_unique, bool is_like_first)
{
    const struct run_key *last = g_hash_table_lookup(filter->last_starts, &key.job);
    if (!last || last->start < key.start)
        g_hash_table_add(filter->last_starts, g_memdup2(&key, sizeof key));
    uint64_t run = mix(mix(key.job, key.start), key.outcome);
    struct further_run *known = g_hash_table_lookup(filter->further_runs, &run);
    if (!known) {
        known = g_new0(struct further_run, 1);
        known->run = run;
        g_hash_table_add(filter->further_runs, known);
    }
    known->copies_in_dump =
        known->dump == key.dump && !ids_are_unique ? known->copies_in_dump + 1 : 1;
    known->dump = key.dump;
    if (known->copies_in_dump <= known->copies)
        return RUN_IS_REPEATED;
    filter->twins += (is_like_first || known->copies > 0) && key.start > FIRST_REAL_DATE_S;
    known->copies++;
    return RUN_IS_NEW;
}

static enum verdict offer_finished(struct run_filter *filter, const char *id, struct run_key key,
                                   bool ids_are_unique)
{
    if (add_rising(filter, (struct rising_job){key, number_of(id)}))
        return RUN_IS_NEW;
    struct run_key *slot = first_run_of(filter, id, key.job);
    if (!slot->job) {
        fill_slot(filter, slot, key);
        return RUN_IS_NEW;
    }
    /* A scheduler starts a job once in a second, unless that run ends at once. */
    uint16_t of_no_time = (uint16_t)mix(1, 0);
    if (ids_are_unique && key.start > FIRST_REAL_DATE_S && slot->start == key.start &&
        slot->outcome != of_no_time && key.outcome != of_no_time)
        return RUN_IS_REPEATED;
    if (slot->start != key.start || slot->outcome != key.outcome)
        return offer_further(filter, key, ids_are_unique, false);
    if (slot->dump == key.dump && !ids_are_unique)
        return offer_further(filter, key, ids_are_unique, true);
    slot->dump = key.dump;
    return RUN_IS_REPEATED;
}

/* Of two looks at an unfinished job, the later one shows it further on. */
static bool is_further_on(const struct job_record *a, const struct job_record *b)
{
    if (a->start_s != b->start_s)
        return a->start_s > b->start_s;
    return a->runtime_s != b->runtime_s ? a->runtime_s > b->runtime_s : a->state > b->state;
}

enum verdict run_filter_offer(struct run_filter *filter, const struct job_record *record,
                              const struct row_origin *origin)
{
    struct run_key key = key_of(record, origin->dump);
    if (!job_record_unfinished(record))
        return offer_finished(filter, record->id, key, origin->ids_are_unique);
    struct held_run *held = g_hash_table_lookup(filter->held_by_job, &key.job);
    if (held && !is_further_on(record, &held->record))
        return RUN_IS_REPEATED;
    if (!held) {
        held = g_new(struct held_run, 1);
        held->key = key;
        g_ptr_array_add(filter->held, held);
        g_hash_table_insert(filter->held_by_job, &held->key.job, held);
    }
    *held = (struct held_run){key, *record, *origin};
    job_record_keep(&held->record, filter->strings);
    return RUN_IS_HELD;
}

int64_t run_filter_twins(const struct run_filter *filter)
{
    return filter->twins;
}

bool run_filter_knows_job(struct run_filter *filter, const struct job_record *record)
{
    return first_run_of(filter, record->id, key_of(record, 0).job)->job != 0;
}

/* A look at a job is out of date once a run that began then or later has ended. */
static bool was_finished(const struct run_filter *filter, const struct held_run *held)
{
    const struct run_key *key = &held->key;
    const struct run_key *first = first_run_of(filter, held->record.id, key->job);
    const struct run_key *last = g_hash_table_lookup(filter->last_starts, &key->job);
    return (first->job && first->start >= key->start) || (last && last->start >= key->start);
}

bool run_filter_take_held(struct run_filter *filter, struct job_record *record,
                          struct row_origin *origin)
{
    while (filter->taken < filter->held->len) {
        const struct held_run *held = filter->held->pdata[filter->taken++];
        if (!was_finished(filter, held)) {
            *record = held->record;
            *origin = held->origin;
            return true;
        }
    }
    return false;
}
