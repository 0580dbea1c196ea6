#include "replay/calibration/node_use.h"

#include "analysis/ranks.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "replay/calibration/site.h"

#include <math.h>
#include <string.h>

/* A node that was fuller than this while in use has shown its size. */
#define FULL_SHARE 0.6

struct reading {
    GPtrArray *nodes;
    GHashTable *by_name;
    GHashTable *by_list;    /* to arrays of nodes; a workload holds each list once */
    GHashTable *families;   /* by their letters */
    GHashTable *partitions; /* to their places, from 1 */
};

struct recorded_change recorded_change(const struct workload *workload, uint32_t number)
{
    const struct workload_job *job = workload_at(workload, number / 2);
    return number % 2 ? (struct recorded_change){job, job->start_s, +1}
                      : (struct recorded_change){job, job->start_s + job->runtime_s, -1};
}

uint32_t *recorded_changes(const struct workload *workload, size_t *count)
{
    struct timed_index *items = g_new(struct timed_index, 2 * (size_t)workload->records->len + 1);
    *count = 0;
    for (uint32_t is_start = 0; is_start <= 1; is_start++) {
        for (uint32_t i = 0; i < workload->records->len; i++) {
            struct recorded_change change = recorded_change(workload, 2 * i + is_start);
            if (change.job->start_s >= change.job->submit_s && change.job->runtime_s > 0)
                items[(*count)++] = (struct timed_index){change.time_s, 2 * i + is_start};
        }
    }
    return indices_by_time(items, *count);
}

static void family_clear(void *family)
{
    g_ptr_array_unref(((struct node_family *)family)->nodes);
}

static void node_use_free(void *data)
{
    struct node_use *node = data;
    g_rc_box_release_full(node->family, family_clear);
    g_string_free(node->features, true);
    g_free(node->partitions);
    g_free(node->name);
    g_free(node);
}

static struct node_family *join_family(struct reading *reading, struct node_use *node)
{
    char *letters = g_strdup(node->name);
    char *end = letters;
    for (const char *c = node->name; *c; c++)
        if (!g_ascii_isdigit(*c))
            *end++ = *c;
    *end = '\0';
    struct node_family *family = g_hash_table_lookup(reading->families, letters);
    family = family ? g_rc_box_acquire(family)
                    : g_rc_box_dup(sizeof *family, &(struct node_family){g_ptr_array_new()});
    g_hash_table_insert(reading->families, letters, family);
    g_ptr_array_add(family->nodes, node);
    return family;
}

static struct node_use *node_named(struct reading *reading, const char *name)
{
    struct node_use *node = g_hash_table_lookup(reading->by_name, name);
    if (node)
        return node;
    node = g_new0(struct node_use, 1);
    node->name = g_strdup(name);
    node->family = join_family(reading, node);
    node->partitions = bitset_new((int32_t)g_hash_table_size(reading->partitions) + 1);
    node->features = g_string_new(NULL);
    g_hash_table_insert(reading->by_name, node->name, node);
    g_ptr_array_add(reading->nodes, node);
    return node;
}

static const GPtrArray *nodes_in(struct reading *reading, const char *list)
{
    GPtrArray *nodes = g_hash_table_lookup(reading->by_list, list);
    if (nodes)
        return nodes;
    nodes = g_ptr_array_new();
    g_autoptr(GPtrArray) names = list ? hostlist_expand(list, NULL) : NULL;
    for (guint i = 0; names && i < names->len && reading->nodes->len < HOSTLIST_MAX_NAMES; i++)
        if (site_can_name(names->pdata[i]))
            g_ptr_array_add(nodes, node_named(reading, names->pdata[i]));
    g_hash_table_insert(reading->by_list, (char *)list, nodes);
    return nodes;
}

static void peak_move(struct peak *peak, double by)
{
    peak->now += by;
    peak->most = MAX(peak->most, peak->now);
}

/* Of alternatives, a record does not say which one the node met. */
static void note_features(struct node_use *node, const char *expression)
{
    if (!expression || strchr(expression, '|'))
        return;
    g_auto(GStrv) names = g_strsplit_set(expression, "&,", -1);
    for (char **name = names; *name; name++)
        if (site_can_name(g_strstrip(*name)) && !text_list_has(node->features->str, *name))
            g_string_append_printf(node->features, "%s%s", node->features->len ? "," : "", *name);
}

static void note_request(const struct reading *reading, struct node_use *node,
                         const struct job_record *record)
{
    const struct job_request *request = &record->request;
    int32_t place = GPOINTER_TO_INT(
        request->partition ? g_hash_table_lookup(reading->partitions, request->partition) : NULL);
    if (place > 0 || g_hash_table_size(reading->partitions) > 0)
        bitset_put(node->partitions, MAX(place - 1, 0), true);
    note_features(node, request->features);
    const char *type = record->allocated_gpu_type ? record->allocated_gpu_type : request->gpu_type;
    if (request->gpus > 0 && site_can_name(type)) {
        node->has_several_gpu_types |= node->gpu_type && strcmp(node->gpu_type, type) != 0;
        node->gpu_type = type;
    }
}

static void count_change(struct reading *reading, const struct recorded_change *change)
{
    const struct job_record *record = change->job->common;
    const GPtrArray *nodes = nodes_in(reading, change->job->node_list);
    double each = (double)change->sign / MAX(nodes->len, 1);
    int64_t memory_mib = MAX(job_record_memory_mib(record), record->allocated_memory_mib);
    bool is_one_family = true;
    for (guint i = 1; i < nodes->len; i++)
        is_one_family &= ((struct node_use *)nodes->pdata[i])->family ==
                         ((struct node_use *)nodes->pdata[0])->family;
    for (guint i = 0; i < nodes->len; i++) {
        struct node_use *node = nodes->pdata[i];
        if (node->sure_cpus.now > 0) {
            node->busy_s += change->time_s - node->counted_s;
            node->cpu_s += node->even_cpus.now * (double)(change->time_s - node->counted_s);
        }
        node->counted_s = change->time_s;
        peak_move(&node->family->cpus, each * record->request.cpus);
        peak_move(&node->even_cpus, each * record->request.cpus);
        peak_move(&node->even_memory_mib, each * (double)memory_mib);
        peak_move(&node->even_gpus, each * record->request.gpus);
        peak_move(&node->sure_cpus, nodes->len == 1 ? each * record->request.cpus : change->sign);
        if (change->sign < 0)
            continue;
        if (is_one_family)
            node->widest_cpus = MAX(node->widest_cpus, record->request.cpus / (int32_t)nodes->len);
        node->lacks_memory |= memory_mib == 0;
        note_request(reading, node, record);
    }
}

bool workload_names_nodes(const struct workload *workload)
{
    guint started = 0;
    guint named = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct workload_job *job = workload_at(workload, i);
        started += job->start_s >= job->submit_s;
        named +=
            job->start_s >= job->submit_s && job->node_list && strcmp(job->node_list, "pool") != 0;
    }
    return named > 0 && named >= started - started / 10;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp((*(struct node_use *const *)left)->name,
                      (*(struct node_use *const *)right)->name);
}

GPtrArray *node_uses_of(const struct workload *workload, const GArray *partitions)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(node_use_free);
    if (!workload_names_nodes(workload))
        return nodes;
    g_autoptr(GHashTable) by_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_list =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < partitions->len; i++)
        g_hash_table_insert(places, (char *)g_array_index(partitions, struct found_name, i).name,
                            GUINT_TO_POINTER(i + 1));
    struct reading reading = {nodes, by_names, by_list, families, places};
    size_t count = 0;
    g_autofree uint32_t *changes = recorded_changes(workload, &count);
    for (size_t i = 0; i < count; i++) {
        struct recorded_change change = recorded_change(workload, changes[i]);
        count_change(&reading, &change);
    }
    g_ptr_array_sort(nodes, by_name);
    return nodes;
}

static int32_t whole(double amount, int32_t most)
{
    return (int32_t)MIN(ceil(amount - 1e-3), most);
}

static int by_falling_size(const void *left, const void *right)
{
    const struct node_use *a = *(struct node_use *const *)left;
    const struct node_use *b = *(struct node_use *const *)right;
    if (a->cores != b->cores)
        return a->cores < b->cores ? 1 : -1;
    return (a->memory_mib < b->memory_mib) - (a->memory_mib > b->memory_mib);
}

static struct node_use *member(const struct node_family *family, guint index)
{
    return family->nodes->pdata[index];
}

/* In a sorted family, where the nodes with as many cores as this one end. */
static guint end_of_equals(const struct node_family *family, guint first)
{
    guint end = first;
    while (end < family->nodes->len && member(family, end)->cores == member(family, first)->cores)
        end++;
    return end;
}

static int32_t grown_to(const struct node_use *node, int32_t level)
{
    return MAX(node->cores, whole(node->even_cpus.most, level));
}

static int64_t growth_to(const struct node_family *family, int32_t level)
{
    int64_t cpus = 0;
    for (guint i = 0; i < family->nodes->len; i++)
        cpus += grown_to(member(family, i), level) - member(family, i)->cores;
    return cpus;
}

/* A node that was never full is taken to be like most of its family. Then the smallest grow until
 * the family can hold all that it did. */
static void size_cores(struct node_family *family)
{
    g_ptr_array_sort(family->nodes, by_falling_size);
    int32_t usual = 0;
    for (guint first = 0, end = 0, most = 0; first < family->nodes->len; first = end) {
        end = end_of_equals(family, first);
        usual = end - first > most ? member(family, first)->cores : usual;
        most = MAX(most, end - first);
    }
    int64_t missing = whole(family->cpus.most, NODE_CPUS_MAX);
    for (guint i = 0; i < family->nodes->len; i++) {
        struct node_use *node = member(family, i);
        bool shares_jobs = node->even_cpus.most > node->cores + 0.5;
        if (shares_jobs || node->cpu_s < FULL_SHARE * node->cores * (double)node->busy_s)
            node->cores = MAX(node->cores, usual);
        missing -= node->cores;
    }
    /* The lowest level that is enough, by bisection. */
    int32_t level = 0;
    for (int32_t step = 1 << 29; missing > 0 && step > 0; step /= 2)
        level += growth_to(family, level + step) < missing ? step : 0;
    for (guint i = 0; missing > 0 && i < family->nodes->len; i++)
        member(family, i)->cores = grown_to(member(family, i), level + 1);
}

/* Memory is seldom filled to the brim, so a node gets that of the fullest one that is like it. */
static void size_memory(struct node_family *family)
{
    g_ptr_array_sort(family->nodes, by_falling_size);
    for (guint first = 0, end = 0; first < family->nodes->len; first = end) {
        end = end_of_equals(family, first);
        int32_t median_mib = member(family, (first + end - 1) / 2)->memory_mib;
        int32_t size_mib = member(family, first)->memory_mib;
        for (guint i = first; i < end; i++) {
            struct node_use *node = member(family, i);
            if (MAX(node->memory_mib, median_mib) <= size_mib / 2)
                size_mib = MAX(node->memory_mib, median_mib);
            node->memory_mib = size_mib;
        }
    }
}

void node_uses_size(const GPtrArray *nodes)
{
    guint lacking = 0;
    for (guint i = 0; i < nodes->len; i++)
        lacking += ((struct node_use *)nodes->pdata[i])->lacks_memory;
    int32_t most_cores = NODE_CPUS_MAX / (int32_t)MAX(nodes->len, 1);
    for (guint i = 0; i < nodes->len; i++) {
        struct node_use *node = nodes->pdata[i];
        node->cores = MAX(1, whole(MAX(node->sure_cpus.most, node->widest_cpus), most_cores));
        node->gpus = whole(node->even_gpus.most, UINT16_MAX);
        if (node->has_several_gpu_types)
            node->gpu_type = NULL;
        if (lacking <= nodes->len / 10)
            node->memory_mib = whole(node->even_memory_mib.most, NODE_MEMORY_MAX_MIB);
    }
    g_autoptr(GHashTable) sized = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < nodes->len; i++) {
        struct node_family *family = ((struct node_use *)nodes->pdata[i])->family;
        if (g_hash_table_add(sized, family)) {
            size_cores(family);
            size_memory(family);
        }
    }
}
