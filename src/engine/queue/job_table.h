/* The unfinished jobs by id. Ids come in runs, which land in neighbouring buckets. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct job;

/* Starts zeroed. */
struct job_table {
    struct job **buckets;
    guint bucket_count; /* a power of two */
    guint count;
    int64_t last_number; /* the highest job_id_number of any job that it has held */
};

/* Frees the table, not the jobs. */
void job_table_release(struct job_table *table);
void job_table_add(struct job_table *table, struct job *job);
void job_table_remove(struct job_table *table, const struct job *job);
struct job *job_table_find(const struct job_table *table, int64_t job_id);
/* Every struct job, in no useful order. Unref the array. */
GPtrArray *job_table_list(const struct job_table *table);
