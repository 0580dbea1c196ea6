#include "cli/slurm_compat/job_feed.h"

#include "base/ids.h"
#include "cli/job_pages.h"
#include "formats/json_wire.h"

#include <inttypes.h>
#include <string.h>

struct fold {
    char *first_task; /* as JSON, which is small beside its tree */
    int64_t first_id;
    GArray *indices;
};

struct reading {
    const struct job_feed *feed;
    GArray *unfinished; /* the ids that the queue has given */
    GHashTable *folds;
};

static void fold_free(void *item)
{
    struct fold *fold = item;
    g_free(fold->first_task);
    g_array_unref(fold->indices);
    g_free(fold);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void label_tasks(json_t *row, GArray *indices)
{
    g_array_sort(indices, compare_indices);
    const int32_t *index = &g_array_index(indices, int32_t, 0);
    g_autoptr(GString) text = g_string_new("");
    for (unsigned first = 0, last = 0; first < indices->len; first = ++last) {
        while (last + 1 < indices->len && index[last + 1] == index[last] + 1)
            last++;
        g_string_append_printf(text, "%s%d", first ? "," : "", index[first]);
        if (last > first)
            g_string_append_printf(text, "-%d", index[last]);
    }
    if (json_integer_at(row, "array_throttle"))
        g_string_append_printf(text, "%%%" PRId64, json_integer_at(row, "array_throttle"));
    int64_t array_id = json_integer_at(row, "array_id");
    row_put(row, "id", json_integer(array_id));
    row_put(row, "array_task", json_string(text->str));
    row_put(row, "label", json_sprintf("%" PRId64 "_[%s]", array_id, text->str));
}

/* What tasks must have in common to share a row; NULL for a job that keeps its own. */
static char *fold_key(const json_t *job)
{
    if (!json_integer_at(job, "array_id") || json_integer_at(job, "run_count") ||
        g_strcmp0(json_text_at(job, "state"), "PENDING") != 0)
        return NULL;
    return g_strdup_printf("%" PRId64 " %d", json_integer_at(job, "array_id"),
                           json_flag_at(job, "held"));
}

/* False for a job that keeps its own row. */
static bool fold_in(GHashTable *folds, const json_t *job)
{
    g_autofree char *key = fold_key(job);
    if (!key)
        return false;
    struct fold *fold = g_hash_table_lookup(folds, key);
    int32_t index = (int32_t)json_integer_at(job, "array_task");
    if (!fold) {
        fold = g_new(struct fold, 1);
        *fold =
            (struct fold){json_to_text(job), INT64_MAX, g_array_new(false, false, sizeof index)};
        g_hash_table_insert(folds, g_steal_pointer(&key), fold);
    }
    fold->first_id = MIN(fold->first_id, json_integer_at(job, "id"));
    g_array_append_val(fold->indices, index);
    return true;
}

static void pass_on_fold(void *key G_GNUC_UNUSED, void *item, void *context)
{
    const struct job_feed *feed = context;
    const struct fold *fold = item;
    json_t *row = json_parse(fold->first_task, strlen(fold->first_task));
    g_autoptr(Json) rows = json_pack("[o]", row);
    row_put(row, "first_id", json_integer(fold->first_id));
    if (fold->indices->len > 1)
        label_tasks(row, fold->indices);
    feed->take(feed->context, rows);
}

static void take_page(void *context, json_t *reply)
{
    struct reading *reading = context;
    g_autoptr(Json) rows = json_array();
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (json_object_get(reply, "jobs"), i, job) {
        int64_t id = json_integer_at(job, "id");
        row_put(job, "first_id", json_integer(id));
        row_put(job, "position", json_integer(reading->unfinished->len));
        if (!value_at(job, "end"))
            g_array_append_val(reading->unfinished, id);
        if (!reading->feed->folds_arrays || !fold_in(reading->folds, job))
            json_array_append(rows, job);
    }
    jobs_name_suspended(rows);
    reading->feed->take(reading->feed->context, rows);
}

/* The queue has been read first, so a job that ended meanwhile is found twice rather than never. */
static GArray *ended_ids(const struct reading *reading, GError **error)
{
    const struct job_feed *feed = reading->feed;
    row_put(feed->query, "from", json_seconds(feed->ended_since_s));
    GArray *ids = job_keys_to_ids(ended_keys_fetch(NULL, feed->query, 0, error));
    if (!ids)
        return NULL;
    ids_sort(reading->unfinished);
    int64_t *id = (int64_t *)ids->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < ids->len; i++)
        if (!ids_have(reading->unfinished, id[i]))
            id[kept++] = id[i];
    ids_sort(g_array_set_size(ids, kept));
    return ids;
}

bool job_feed_read(const struct job_feed *feed, GError **error)
{
    g_autoptr(GArray) unfinished = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GHashTable) folds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fold_free);
    struct reading reading = {feed, unfinished, folds};
    if (!pager_read_all(&(struct pager){NULL, "queue", feed->query, take_page, &reading}, error))
        return false;
    g_hash_table_foreach(folds, pass_on_fold, (void *)feed);
    if (feed->ended_since_s == TIME_NEVER)
        return true;
    g_autoptr(GArray) ids = ended_ids(&reading, error);
    return ids && pager_read(&(struct pager){NULL, "history", feed->query, take_page, &reading},
                             ids, error);
}
