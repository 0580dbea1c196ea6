#include "daemon/drivers/pbs/request.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "daemon/drivers/pbs/chunks.h"
#include "daemon/external/terms.h"
#include "model/gres.h"

#include <string.h>

/* Linux takes no longer argument, so such an order fails in any case. */
#define MOST_BYTES ((size_t)128 * 1024)

static int32_t narrow(int64_t count)
{
    return (int32_t)MIN(count, INT32_MAX / 2);
}

/* So many nodes, each with so many times the amounts. */
static void ask_for(struct submission *submission, int64_t nodes, int64_t times,
                    const json_t *amounts)
{
    struct job_request *request = &submission->request;
    int64_t copies = narrow(nodes * times);
    request->nodes = narrow(nodes);
    request->cpus = narrow(copies * json_integer_at(amounts, CHUNK_CPUS));
    request->gpus = narrow(copies * json_integer_at(amounts, CHUNK_GPUS));
    request->memory_mib = copies * json_integer_at(amounts, CHUNK_MEMORY);
    request->memory_basis = request->memory_mib ? MEMORY_TOTAL : MEMORY_DEFAULT;
    GString *others = g_string_new(NULL);
    const char *name = NULL;
    json_t *amount = NULL;
    json_object_foreach ((json_t *)amounts, name, amount)
        if (!text_list_has(CHUNK_CPUS "," CHUNK_GPUS "," CHUNK_MEMORY, name) &&
            json_integer_value(amount) > 0)
            gres_append(others, name, times * json_integer_value(amount));
    request->gres = terms_keep(submission, g_string_free(others, false));
}

static int64_t most_cpus_of_a_node(const struct policy *policy)
{
    int64_t most = 1;
    for (int32_t i = 0; i < policy->node_count; i++)
        most = MAX(most, hardware_cpus(policy->nodes[i].hardware));
    return most;
}

/* The engine knows even shares of nodes, and lone CPUs anywhere. So chunks that may share nodes get
 * the fewest nodes that hold them evenly, or else unevenly. */
static void ask_freely(struct engine *engine, struct submission *submission, int64_t count,
                       const json_t *largest)
{
    int64_t cpus = json_integer_at(largest, CHUNK_CPUS);
    ask_for(submission, count, 1, largest);
    if (cpus == 1 && !submission->request.gpus && !submission->request.gres) {
        submission->request.nodes = 0;
        return;
    }
    int64_t most = MIN(count, most_cpus_of_a_node(engine_policy(engine)) / MAX(cpus, 1));
    struct quote quote;
    for (int may_be_uneven = false; may_be_uneven <= true; may_be_uneven++)
        for (int64_t each = most; each > 0; each--) {
            if ((count % each != 0) != may_be_uneven)
                continue;
            ask_for(submission, (count + each - 1) / each, each, largest);
            if (engine_quote(engine, &submission->request, &quote, NULL))
                return;
        }
    ask_for(submission, count, 1, largest);
}

static void ask_for_named_nodes(struct submission *submission, json_t *nodes)
{
    g_autoptr(Json) largest = json_object();
    GString *names = g_string_new(NULL);
    const char *name = NULL;
    json_t *amounts = NULL;
    json_object_foreach (nodes, name, amounts) {
        amounts_raise(largest, amounts);
        g_string_append_printf(names, "%s%s", names->len ? "," : "", name);
    }
    ask_for(submission, (int64_t)json_object_size(nodes), 1, largest);
    submission->request.only_nodes = terms_keep(submission, g_string_free(names, false));
}

static void read_chunks(struct engine *engine, struct submission *submission,
                        const struct external_job *told)
{
    g_autoptr(GArray) chunks = chunks_of_select(told->select);
    g_autoptr(Json) nodes = chunks_by_node(chunks);
    g_autoptr(Json) largest = json_object();
    g_autoptr(GString) features = g_string_new(NULL);
    chunks_foreach (chunk, chunks) {
        amounts_raise(largest, chunk->amounts);
        if (!g_str_has_suffix(features->str, chunk->features->str))
            g_string_append(features, chunk->features->str);
    }
    submission->request.features =
        features->len ? submission_keep(submission, features->str + 1) : NULL;
    submission->request.exclusive = told->exclusive;
    const json_t *sums = json_object_get(nodes, "");
    const char *place = told->place ? told->place : "";
    if (!sums)
        ask_for_named_nodes(submission, nodes);
    else if (chunks_count(chunks) == 1 || strstr(place, "pack"))
        ask_for(submission, 1, 1, sums);
    else if (strstr(place, "scatter"))
        ask_for(submission, chunks_count(chunks), 1, largest);
    else
        ask_freely(engine, submission, chunks_count(chunks), largest);
}

/* Free with g_free. */
static char *licenses_among(const struct policy *policy, const char *counts)
{
    GString *kept = g_string_new(NULL);
    g_autofree char *copy = g_strdup(counts);
    for (char *rest = copy, *count; (count = strsep(&rest, ","));) {
        const char *name = strsep(&count, ":");
        if (count && policy_license_index(policy, name) >= 0)
            g_string_append_printf(kept, "%s%s:%s", kept->len ? "," : "", name, count);
    }
    return g_string_free(kept, false);
}

struct submission *pbs_translate(struct external_driver *driver, struct tracked *job,
                                 const struct external_job *told)
{
    struct engine *engine = driver->scheduler->engine;
    struct submission *submission = terms_of(driver, told, NULL);
    struct job_request *request = &submission->request;
    submission->output = told->output;
    submission->error = told->error;
    request->licenses =
        terms_keep(submission, licenses_among(engine_policy(engine), told->licenses));
    read_chunks(engine, submission, told);
    if (request->cpus == 0) {
        request->nodes = 0;
        request->memory_mib = 0;
        request->memory_basis = MEMORY_DEFAULT;
    }
    job->has_foreign_dependency = told->phase == PHASE_WAITS && told->dependency;
    return submission;
}

/* Adds a node's name for each chunk that it is to have. */
static void add_hosts(GPtrArray *hosts, const struct policy *policy, const struct job_view *view,
                      int64_t count)
{
    g_autofree char *text = placement_to_text(policy, view->placement);
    int32_t nodes = view->request.nodes;
    for (char *rest = text, *share; (share = strsep(&rest, ";"));) {
        g_autoptr(GPtrArray) names = hostlist_expand(strsep(&share, ":"), NULL);
        int64_t cores = share ? g_ascii_strtoll(share, NULL, 10) : 0;
        int64_t each = nodes ? (count + nodes - 1) / nodes : cores;
        for (int64_t i = 0; names && i < each * names->len; i++)
            g_ptr_array_add(hosts, g_strdup(names->pdata[i / each]));
    }
}

/* A job of no CPUs holds nothing in the engine, but must still run somewhere. */
static const char *any_node(const struct engine *engine, const struct job_view *view)
{
    const struct policy *policy = engine_policy(engine);
    int32_t partition = (int32_t)(policy_partition(policy, view->partition) - policy->partitions);
    for (int32_t i = 0; i < policy->node_count; i++)
        if (engine_partition_has_node(engine, partition, i) && !engine_view_node(engine, i).drained)
            return policy->nodes[i].name;
    return policy->nodes[0].name;
}

/* With the amounts spelt out, an edit just before the start cannot enlarge the job. */
char *pbs_chunks_on_nodes(const struct external_driver *driver, const struct external_job *told,
                          const struct job_view *view)
{
    const struct engine *engine = driver->scheduler->engine;
    g_autoptr(GArray) chunks = chunks_of_select(told->select);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    if (view->amounts.cpus > 0)
        add_hosts(hosts, engine_policy(engine), view, chunks_count(chunks));
    if (hosts->len == 0)
        g_ptr_array_add(hosts, g_strdup(any_node(engine, view)));
    GString *text = g_string_new(NULL);
    unsigned placed = 0;
    chunks_foreach (chunk, chunks)
        for (int32_t copy = 0; copy < chunk->copies && text->len < MOST_BYTES; copy++) {
            const char *host = chunk->node ? chunk->node : hosts->pdata[placed++ % hosts->len];
            g_string_append_printf(text, "%s(%s%s)", text->len ? "+" : "", host,
                                   chunk->settings->str);
        }
    return g_string_free(text, false);
}
