#include "formats/jobs/pieces.h"

#include <inttypes.h>

/* Every zone's offset is a multiple of this. */
#define ZONE_STEP_S (15 * MINUTE_S)
#define PIECES_OF_JOB_MAX 1000

struct piece {
    struct job_record record;
    struct row_origin origin;
};

struct pieces {
    GHashTable *by_job; /* a GArray of struct piece, by start */
    GQueue jobs;        /* the same, in the order in which they were met */
    GStringChunk *strings;
};

static bool is_edge(int64_t time_s, GTimeZone *zone, bool at_any_hour)
{
    if (time_s < FIRST_REAL_DATE_S || time_s % ZONE_STEP_S)
        return false;
    int64_t local_s =
        time_s + g_time_zone_get_offset(
                     zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s));
    return local_s % (at_any_hour ? HOUR_S : DAY_S) == 0;
}

bool may_be_piece(const struct job_record *record, GTimeZone *zone, bool has_several_files)
{
    if (record->start_s == TIME_NONE)
        return false;
    return is_edge(record->end_s, zone, has_several_files) ||
           is_edge(record->end_s + 1, zone, false) ||
           (record->start_s > record->submit_s &&
            is_edge(record->start_s, zone, has_several_files));
}

struct pieces *pieces_new(void)
{
    struct pieces *pieces = g_new0(struct pieces, 1);
    pieces->by_job =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    pieces->strings = g_string_chunk_new(1 << 12);
    return pieces;
}

void pieces_free(struct pieces *pieces)
{
    if (!pieces)
        return;
    g_queue_clear(&pieces->jobs);
    g_hash_table_unref(pieces->by_job);
    g_string_chunk_free(pieces->strings);
    g_free(pieces);
}

static struct job_record *record_at(const GArray *list, guint index)
{
    return &g_array_index(list, struct piece, index).record;
}

static GArray *list_for(struct pieces *pieces, const struct job_record *record)
{
    g_autofree char *key =
        g_strdup_printf("%" PRId64 " %s %s", record->submit_s, record->request.user, record->id);
    GArray *list = g_hash_table_lookup(pieces->by_job, key);
    if (!list || list->len == PIECES_OF_JOB_MAX) {
        char *own_key = list ? g_strdup_printf("full %u", pieces->jobs.length) : NULL;
        list = g_array_sized_new(false, false, sizeof(struct piece), 1);
        g_hash_table_insert(pieces->by_job, own_key ? own_key : g_steal_pointer(&key), list);
        g_queue_push_tail(&pieces->jobs, list);
    }
    return list;
}

bool pieces_add(struct pieces *pieces, const struct job_record *record,
                const struct row_origin *origin)
{
    GArray *list = list_for(pieces, record);
    guint place = list->len;
    for (; place > 0 && record_at(list, place - 1)->start_s >= record->start_s; place--) {
        const struct job_record *other = record_at(list, place - 1);
        if (other->start_s == record->start_s && other->end_s == record->end_s &&
            other->runtime_s == record->runtime_s && other->state == record->state)
            return false;
    }
    g_array_insert_vals(list, place, &(struct piece){*record, *origin}, 1);
    job_record_keep(record_at(list, place), pieces->strings);
    return true;
}

static int64_t last_seen_s(const struct job_record *record)
{
    return record->end_s != TIME_NONE ? record->end_s : record->start_s + MAX(record->runtime_s, 0);
}

/* Each piece has the measures of the whole run so far, and the later one has its end. */
static bool join(struct job_record *run, const struct job_record *next)
{
    int64_t gap_s = next->start_s - last_seen_s(run);
    if (run->runtime_s <= 0) {
        *run = *next;
        return true;
    }
    if (gap_s > 1 || (job_record_interrupted(run) && next->state != run->state))
        return false;
    if (last_seen_s(next) < last_seen_s(run) ||
        (last_seen_s(next) == last_seen_s(run) && job_record_unfinished(next)))
        return true;
    struct job_record whole = *next;
    whole.start_s = run->start_s;
    whole.eligible_s = run->eligible_s;
    whole.runtime_s = MAX(run->runtime_s + MAX(next->runtime_s, 0) + gap_s, 0);
    *run = whole;
    return true;
}

bool pieces_take(struct pieces *pieces, struct job_record *record, struct row_origin *origin)
{
    GArray *list = g_queue_peek_head(&pieces->jobs);
    if (!list)
        return false;
    *record = *record_at(list, 0);
    *origin = g_array_index(list, struct piece, 0).origin;
    guint joined = 1;
    while (joined < list->len && join(record, record_at(list, joined)))
        joined++;
    if (g_array_remove_range(list, 0, joined)->len == 0)
        g_queue_pop_head(&pieces->jobs);
    return true;
}
