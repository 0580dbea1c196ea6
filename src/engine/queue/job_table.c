#include "engine/queue/job_table.h"

#include "base/hash.h"
#include "engine/queue/state.h"

#define RUN_BITS 8

static struct job **bucket_of(const struct job_table *table, int64_t job_id)
{
    uint64_t hash = (uint64_t)job_id + hash_mix((uint64_t)job_id >> RUN_BITS);
    return &table->buckets[hash & (table->bucket_count - 1)];
}

void job_table_release(struct job_table *table)
{
    g_free(table->buckets);
    *table = (struct job_table){0};
}

static void grow(struct job_table *table)
{
    g_autoptr(GPtrArray) jobs = job_table_list(table);
    guint bucket_count = MAX(1U << RUN_BITS, 2 * table->bucket_count);
    g_free(table->buckets);
    *table =
        (struct job_table){g_new0(struct job *, bucket_count), bucket_count, 0, table->last_number};
    for (guint i = 0; i < jobs->len; i++)
        job_table_add(table, jobs->pdata[i]);
}

void job_table_add(struct job_table *table, struct job *job)
{
    if (table->count >= table->bucket_count / 2)
        grow(table);
    struct job **bucket = bucket_of(table, job->id);
    table->last_number = MAX(table->last_number, job_id_number(job->id));
    job->next_in_bucket = *bucket;
    *bucket = job;
    table->count++;
}

void job_table_remove(struct job_table *table, const struct job *job)
{
    struct job **link = bucket_of(table, job->id);
    while (*link != job)
        link = &(*link)->next_in_bucket;
    *link = job->next_in_bucket;
    table->count--;
}

struct job *job_table_find(const struct job_table *table, int64_t job_id)
{
    struct job *job = table->count ? *bucket_of(table, job_id) : NULL;
    while (job && job->id != job_id)
        job = job->next_in_bucket;
    return job;
}

GPtrArray *job_table_list(const struct job_table *table)
{
    GPtrArray *jobs = g_ptr_array_sized_new(table->count);
    for (guint i = 0; i < table->bucket_count; i++)
        for (struct job *job = table->buckets[i]; job; job = job->next_in_bucket)
            g_ptr_array_add(jobs, job);
    return jobs;
}
