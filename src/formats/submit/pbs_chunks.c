/* `nodes=2:ppn=8:haswell` and `select=2:ncpus=8:mpiprocs=2:mem=4gb+1:ncpus=1`. */
#include "base/size.h"
#include "base/text.h"
#include "formats/submit/pbs.h"

#include <inttypes.h>
#include <string.h>

/* 0 is "not said". */
struct chunk {
    int64_t cpus;
    int64_t processes;
    int64_t gpus;
    int64_t memory_mib;
    int64_t threads;
};

typedef struct chunks {
    int64_t count;
    struct chunk first;
    struct chunk total;
    bool are_unlike;
    const char *gpu_type;
    GString *features;
    GString *hosts;
    int64_t host_count;
} Chunks;

static void chunks_clear(struct chunks *chunks)
{
    g_string_free(chunks->features, true);
    g_string_free(chunks->hosts, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chunks, chunks_clear)

static bool add_item(GString *list, const char *item)
{
    if (!text_list_has(list->str, item))
        g_string_append_printf(list, "%s%s", list->len ? "," : "", item);
    return true;
}

static bool add_host(struct chunks *chunks, const char *name)
{
    chunks->host_count += !text_list_has(chunks->hosts->str, name);
    return add_item(chunks->hosts, name);
}

static bool read_part(struct chunks *chunks, char *key, struct chunk *chunk, GError **error)
{
    const char *value = pbs_cut_value(key);
    if (!value || g_ascii_strcasecmp(value, "true") == 0)
        return add_item(chunks->features, key);
    if (text_list_has("ppn,mpiprocs", key))
        return text_to_integer(value, 1, PBS_COUNT_MAX, &chunk->processes, error);
    if (text_list_has("ncpus,ompthreads", key))
        return text_to_integer(value, 1, PBS_COUNT_MAX,
                               *key == 'n' ? &chunk->cpus : &chunk->threads, error);
    if (text_list_has("gpus,ngpus", key))
        return text_to_integer(value, 0, PBS_COUNT_MAX, &chunk->gpus, error);
    if (text_list_has("host,vnode", key))
        return add_host(chunks, value);
    if (text_list_has("gpu_type,gpu_model", key)) {
        bool is_second = chunks->gpu_type && strcmp(chunks->gpu_type, value) != 0;
        chunks->gpu_type = value;
        return !is_second || failure(error, "ask for GPUs of one type");
    }
    if (strcmp(key, "mem") == 0) {
        g_autofree char *size = pbs_size_for_sbatch(value);
        return size_parse(size, &chunk->memory_mib, error);
    }
    return text_list_has(IGNORED_RESOURCES, key) ||
           failure(error, "the resource `%s` is not supported; " OWN_RESOURCE_ADVICE, key);
}

static void count_in(struct chunks *chunks, int64_t copies, const struct chunk *chunk)
{
    struct chunk *total = &chunks->total;
    if (!chunks->count)
        chunks->first = *chunk;
    chunks->are_unlike |= memcmp(chunk, &chunks->first, sizeof *chunk) != 0;
    chunks->count += copies;
    total->processes += copies * MAX(chunk->processes, 1);
    total->cpus += copies * MAX(chunk->cpus, MAX(chunk->processes, 1));
    total->gpus += copies * chunk->gpus;
    total->memory_mib = MIN(
        total->memory_mib + copies * MIN(chunk->memory_mib, SIZE_MAX_MIB / copies), SIZE_MAX_MIB);
}

static bool read_chunk(struct chunks *chunks, char *text, GError **error)
{
    struct chunk chunk = {0};
    int64_t copies = 1;
    if (!*text)
        return failure(error, "a chunk is empty; write one such as 2:ncpus=8");
    if (text[strcspn(text, ":=")] != '=') {
        const char *head = strsep(&text, ":");
        if (!(g_ascii_isalpha(*head) ? add_host(chunks, head)
                                     : text_to_integer(head, 1, PBS_COUNT_MAX, &copies, error)))
            return false;
    }
    for (char *part; (part = strsep(&text, ":"));)
        if (*part && !read_part(chunks, part, &chunk, error))
            return false;
    count_in(chunks, copies, &chunk);
    return true;
}

static void put_count(const struct pbs_line *line, enum submit_option option, int64_t count)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, count);
    if (count > 0)
        pbs_put(line, option, text);
}

static void put_gpus(const struct pbs_line *line, enum submit_option option, const char *type,
                     int64_t count)
{
    g_autofree char *text =
        g_strdup_printf("%s%s%" PRId64, type ? type : "", type ? ":" : "", count);
    if (count > 0)
        pbs_put(line, option, text);
}

static void put_as_nodes(const struct pbs_line *line, const struct chunks *chunks)
{
    const struct chunk *each = &chunks->first;
    put_count(line, OPTION_NODES, chunks->count);
    put_count(line, OPTION_TASKS_PER_NODE, each->processes);
    put_count(line, OPTION_MIN_CPUS, each->cpus);
    put_count(line, OPTION_MEMORY, each->memory_mib);
    put_gpus(line, OPTION_GPUS_PER_NODE, chunks->gpu_type, each->gpus);
}

static void put_as_totals(const struct pbs_line *line, const struct chunks *chunks,
                          bool on_one_node)
{
    put_count(line, OPTION_NODES, on_one_node);
    put_count(line, OPTION_TASKS, chunks->total.processes);
    put_count(line, OPTION_MIN_CPUS, chunks->total.cpus);
    put_count(line, OPTION_MEMORY_TOTAL, chunks->total.memory_mib);
    put_gpus(line, OPTION_GPUS, chunks->gpu_type, chunks->total.gpus);
}

static int64_t cpus_per_process(const struct chunk *chunk)
{
    return chunk->cpus / MAX(chunk->processes, 1);
}

/* To sbatch a chunk is a node. To qsub, chunks may share one unless they are to be scattered. */
static bool put_size(const struct pbs_line *line, const struct chunks *chunks, bool is_select,
                     GError **error)
{
    const char *place = submit_option(line->options, OPTION_PLACE);
    bool may_share = line->options->is_for_qsub && is_select && chunks->count > 1 &&
                     chunks->host_count <= 1 && !(place && strstr(place, "scatter"));
    if (!may_share && chunks->are_unlike)
        return failure(
            error,
            "nodes of several sizes are not supported; ask for nodes of one kind, as in 2:ppn=8");
    if (!may_share && chunks->host_count && chunks->host_count != chunks->count)
        return failure(error, "name each of the nodes once, or none of them");
    if (may_share)
        put_as_totals(line, chunks, chunks->host_count || (place && strstr(place, "pack")));
    else
        put_as_nodes(line, chunks);
    if (!chunks->are_unlike)
        put_count(line, OPTION_CPUS_PER_TASK, cpus_per_process(&chunks->first));
    return true;
}

/* By default a job has a thread for each CPU of a task, but unlike chunks leave no such count. */
static bool put_threads(const struct pbs_line *line, const struct chunks *chunks, GError **error)
{
    const struct given *variables = &line->options->given[OPTION_EXPORT];
    if (!line->options->is_for_qsub || !variables->value)
        return true;
    int64_t threads = chunks->first.threads;
    if (!threads && chunks->are_unlike && !strstr(variables->value, "OMP_NUM_THREADS"))
        threads = cpus_per_process(&chunks->first);
    g_autofree char *setting = g_strdup_printf("OMP_NUM_THREADS=%" PRId64, threads);
    return !threads || pbs_put_more(&(struct pbs_line){line->options, variables->origin},
                                    OPTION_EXPORT, "", setting, error);
}

static bool put_chunks(const struct pbs_line *line, const char *pair, GError **error)
{
    if (strlen(pair) > JOB_LIST_MAX)
        return failure(error, "the list of chunks is over %d KiB long", JOB_LIST_MAX >> 10);
    g_autofree char *copy = g_strdup(pair);
    g_auto(Chunks) chunks = {.features = g_string_new(NULL), .hosts = g_string_new(NULL)};
    for (char *rest = pbs_cut_value(copy), *text; (text = strsep(&rest, "+"));)
        if (!read_chunk(&chunks, text, error))
            return false;
    if (!put_size(line, &chunks, strcmp(copy, "select") == 0, error))
        return false;
    if (chunks.hosts->len)
        pbs_put(line, OPTION_NODE_LIST, chunks.hosts->str);
    const char *features = submit_option(line->options, OPTION_CONSTRAINT);
    if (features && chunks.features->len)
        add_item(chunks.features, features);
    if (chunks.features->len)
        pbs_put(line, OPTION_CONSTRAINT, chunks.features->str);
    return put_threads(line, &chunks, error);
}

bool options_settle_chunks(struct submit_options *options, struct submission *submission,
                           GError **error)
{
    struct given given = options->given[OPTION_CHUNKS];
    if (!given.value)
        return true;
    /* They say all of a job's size, so an update keeps nothing of the old one. */
    submission->size = (struct job_size){.memory_per_cpu_mib = submission->size.memory_per_cpu_mib};
    submission->request.nodes = submission->request.gpus = 0;
    return put_chunks(&(struct pbs_line){options, given.origin}, given.value, error) ||
           origin_blame(given.origin, error);
}
