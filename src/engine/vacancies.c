#include "engine/vacancies.h"

#define MOST_INDEXES 64

struct index {
    struct shape chunk; /* a job of one chunk */
    int64_t used;       /* the search that last used it */
    int64_t last_change;
    /* Laid out like timeline->changes. A leaf has a time, or TIME_NONE plus the packing rank, or
     * TIME_NEVER where no segment begins. */
    int64_t *keys;
};

struct vacancies {
    const struct timeline *timeline;
    struct index indexes[MOST_INDEXES];
    int32_t index_count;
    int64_t search_count;
    const struct index *current;
    struct agenda frontier; /* branches not yet entered; the tie is their first node */
};

struct vacancies *vacancies_new(const struct timeline *timeline)
{
    struct vacancies *vacancies = g_new0(struct vacancies, 1);
    vacancies->timeline = timeline;
    return vacancies;
}

void vacancies_free(struct vacancies *vacancies)
{
    for (int32_t i = 0; i < vacancies->index_count; i++)
        g_free(vacancies->indexes[i].keys);
    agenda_release(&vacancies->frontier);
    g_free(vacancies);
}

/* Keeps two leading bits, which leaves most sizes of real nodes and jobs as they are. */
static int64_t round_down(int64_t amount)
{
    int dropped = MAX((int)g_bit_storage((gulong)amount) - 2, 0);
    return amount >> dropped << dropped;
}

static int64_t per_chunk(const struct shape *shape, int64_t total)
{
    return round_down(total == 0 || total == shape->chunks ? total > 0 : total / shape->chunks);
}

static struct shape least_chunk(const struct shape *shape)
{
    struct shape chunk = {.cpus = 1, .chunks = 1, .exclusive = shape->exclusive};
    if (shape->exclusive)
        return chunk;
    chunk.cpus = (int32_t)per_chunk(shape, shape->cpus);
    chunk.gpus = (int32_t)per_chunk(shape, shape->gpus);
    chunk.cpu_per_core = shape->cpu_per_core;
    chunk.memory_basis = shape->memory_basis;
    chunk.memory_mib = shape->memory_basis == MEMORY_TOTAL ? per_chunk(shape, shape->memory_mib)
                                                           : round_down(shape->memory_mib);
    return chunk;
}

static bool same_chunk(const struct shape *a, const struct shape *b)
{
    return a->cpus == b->cpus && a->gpus == b->gpus && a->memory_mib == b->memory_mib &&
           a->memory_basis == b->memory_basis && a->exclusive == b->exclusive &&
           a->cpu_per_core == b->cpu_per_core;
}

/* A size that has no index takes a new one, or the one that has been unused the longest. */
static struct index *index_for(struct vacancies *vacancies, const struct shape *chunk)
{
    struct index *stalest = vacancies->indexes;
    for (struct index *index = stalest; index < vacancies->indexes + vacancies->index_count;
         index++) {
        if (same_chunk(&index->chunk, chunk))
            return index;
        stalest = index->used < stalest->used ? index : stalest;
    }
    if (vacancies->index_count < MOST_INDEXES) {
        stalest = &vacancies->indexes[vacancies->index_count++];
        stalest->keys = g_new0(int64_t, 2 * (size_t)vacancies->timeline->leaf_count);
    }
    stalest->chunk = *chunk;
    stalest->last_change = -1;
    return stalest;
}

int64_t packing_rank(const struct timeline *timeline, const struct segment *segment)
{
    int64_t idle_cores = MAX(segment->profile.steps[0].free.cores, 0);
    int64_t idle_part = (idle_cores << 32) / timeline->cluster->kinds[segment->kind].total.cores;
    return (segment->bookings > 0 ? PACKING_RANKS / 2 : 0) + idle_part;
}

static int64_t key_of(const struct timeline *timeline, const struct shape *chunk, int32_t node)
{
    if (node >= timeline->firsts->size || !bitset_has(timeline->firsts, node))
        return TIME_NEVER;
    const struct segment *segment = &timeline->segments[node];
    if (segment->drained)
        return TIME_NEVER;
    struct need need = shape_need(chunk, &timeline->cluster->kinds[segment->kind], 1);
    int64_t room_s = profile_first_fit_s(&segment->profile, TIME_NONE, 1, &need);
    return room_s == TIME_NONE ? TIME_NONE + packing_rank(timeline, segment) : room_s;
}

static void catch_up(const struct timeline *timeline, struct index *index, int32_t branch)
{
    if (timeline->changes[branch] <= index->last_change)
        return;
    if (branch >= timeline->leaf_count) {
        index->keys[branch] = key_of(timeline, &index->chunk, branch - timeline->leaf_count);
        return;
    }
    int32_t left = 2 * branch;
    catch_up(timeline, index, left);
    catch_up(timeline, index, left + 1);
    index->keys[branch] = MIN(index->keys[left], index->keys[left + 1]);
}

static void put_off(struct vacancies *vacancies, int32_t branch)
{
    int32_t leaf_count = vacancies->timeline->leaf_count;
    int levels_below = __builtin_clz(branch) - __builtin_clz(leaf_count);
    if (vacancies->current->keys[branch] < TIME_NEVER)
        agenda_add(&vacancies->frontier, vacancies->current->keys[branch],
                   (branch << levels_below) - leaf_count, GINT_TO_POINTER(branch));
}

void vacancies_open(struct vacancies *vacancies, const struct shape *shape)
{
    struct shape chunk = least_chunk(shape);
    struct index *index = index_for(vacancies, &chunk);
    catch_up(vacancies->timeline, index, 1);
    index->last_change = vacancies->timeline->changes[1];
    index->used = ++vacancies->search_count;
    vacancies->current = index;
    vacancies->frontier.count = 0;
    put_off(vacancies, 1);
}

const struct segment *vacancies_next(struct vacancies *vacancies, int64_t time_s)
{
    const struct timeline *timeline = vacancies->timeline;
    const int64_t *keys = vacancies->current->keys;
    struct agenda_entry least;
    if (!agenda_take(&vacancies->frontier, MAX(time_s, VACANT_NOW), &least))
        return NULL;
    int32_t branch = GPOINTER_TO_INT(least.item);
    while (branch < timeline->leaf_count) {
        branch *= 2;
        branch += keys[branch] != least.time_s;
        put_off(vacancies, branch ^ 1);
    }
    return &timeline->segments[branch - timeline->leaf_count];
}

int64_t vacancies_next_s(const struct vacancies *vacancies)
{
    return agenda_next_s(&vacancies->frontier);
}
