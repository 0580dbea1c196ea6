#include "replay/workload_job.h"

#include <string.h>

struct common {
    struct job_record record;
    guint hash;
    guint number;
};

static inline guint mix(guint hash, const char *text, int64_t number)
{
    return hash * 31 + (text ? g_str_hash(text) : (guint)number);
}

static guint hash_record(const struct job_record *record)
{
    guint hash = 0;
#define MIX(value) hash = mix(hash, TEXT_OF(value), (int64_t)NUMBER_OF(value));
#define MIX_ASKED(type, member, ...) MIX(record->request.member)
#define MIX_OWN(type, member, ...) MIX(record->member)
    JOB_FIELDS(MIX_ASKED)
    RECORD_FIELDS(MIX_OWN)
    return hash;
}

static guint hash_of(const void *common)
{
    return ((const struct common *)common)->hash;
}

static inline bool texts_differ(const char *a, const char *b)
{
    return a != b && (!a || !b || strcmp(a, b) != 0);
}

static gboolean are_equal(const void *left, const void *right)
{
    const struct job_record *a = left;
    const struct job_record *b = right;
    bool differ = false;
#define DIFFER(member)                                                                             \
    differ |= NUMBER_OF(a->member) != NUMBER_OF(b->member);                                        \
    differ |= texts_differ(TEXT_OF(a->member), TEXT_OF(b->member));
#define DIFFER_ASKED(type, member, ...) DIFFER(request.member)
#define DIFFER_OWN(type, member, ...) DIFFER(member)
    JOB_FIELDS(DIFFER_ASKED)
    RECORD_FIELDS(DIFFER_OWN)
    return !differ;
}

struct commons commons_new(void)
{
    return (struct commons){g_ptr_array_new_with_free_func(g_free),
                            g_hash_table_new(hash_of, are_equal)};
}

void commons_release(struct commons *commons)
{
    g_clear_pointer(&commons->index, g_hash_table_unref);
    g_clear_pointer(&commons->records, g_ptr_array_unref);
}

static void keep_text(struct workload_job *job, GStringChunk *strings)
{
    /* Ids do not repeat, so they are not worth a look-up. */
    job->id = g_string_chunk_insert(strings, job->id);
    if (job->raw_id)
        job->raw_id = g_string_chunk_insert(strings, job->raw_id);
    const char **texts[] = {&job->name, &job->dependency, &job->node_list};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            *texts[i] = g_string_chunk_insert_const(strings, *texts[i]);
}

struct workload_job commons_pack(struct commons *commons, const struct job_record *record,
                                 GStringChunk *strings)
{
    struct workload_job job = {0};
    struct common wanted = {*record, .number = commons->records->len};
#define PACK(type, member, place)                                                                  \
    job.member = record->place;                                                                    \
    wanted.record.place = (type)0;
    WORKLOAD_JOB_FIELDS(PACK)
    keep_text(&job, strings);
    wanted.hash = hash_record(&wanted.record);
    struct common *common = g_hash_table_lookup(commons->index, &wanted);
    if (!common) {
        common = g_memdup2(&wanted, sizeof wanted);
        job_record_keep(&common->record, strings);
        g_ptr_array_add(commons->records, common);
        g_hash_table_add(commons->index, common);
    }
    job.common = &common->record;
    return job;
}

struct commons commons_fork(const struct commons *commons, GArray *jobs)
{
    GPtrArray *records = g_ptr_array_new_full(commons->records->len, g_free);
    for (guint i = 0; i < commons->records->len; i++)
        g_ptr_array_add(records, g_memdup2(commons->records->pdata[i], sizeof(struct common)));
    for (guint i = 0; i < jobs->len; i++) {
        struct workload_job *job = &g_array_index(jobs, struct workload_job, i);
        job->common = records->pdata[((const struct common *)job->common)->number];
    }
    return (struct commons){records};
}

void workload_job_shift(struct workload_job *job, int64_t by_s)
{
    int64_t *instants_s[] = {&job->submit_s, &job->eligible_s, &job->start_s, &job->end_s};
    for (size_t i = 0; i < G_N_ELEMENTS(instants_s); i++)
        if (*instants_s[i] != TIME_NONE)
            *instants_s[i] += by_s;
    if (job->begin_s)
        job->begin_s += by_s;
    if (job->deadline_s)
        job->deadline_s += by_s;
}
