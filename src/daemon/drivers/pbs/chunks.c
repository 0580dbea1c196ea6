#include "daemon/drivers/pbs/chunks.h"

#include "base/text.h"
#include "formats/pbs/site.h"

#include <string.h>

/* Far more than any node has, and small enough to be multiplied. */
#define MOST_OF_ANYTHING (1 << 28)

char *pbs_feature(const char *resource, const char *value)
{
    bool is_flag = g_ascii_strcasecmp(value, "true") == 0;
    return g_strcanon(g_strjoin("_", resource, is_flag ? NULL : value, NULL),
                      G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
}

static void read_setting(struct chunk *chunk, const char *name, const char *value)
{
    int64_t amount = 0;
    bool is_amount = strcmp(name, CHUNK_MEMORY) == 0
                         ? pbs_size_parse(value, 1, &amount, NULL)
                         : text_to_integer(value, 0, INT64_MAX, &amount, NULL);
    bool is_moms_affair = text_list_has("mpiprocs,ompthreads,vmem", name);
    if (text_list_has("host,vnode", name)) {
        g_free(chunk->node);
        chunk->node = g_strdup(value);
    } else if (is_amount || is_moms_affair) {
        g_string_append_printf(chunk->settings, ":%s=%s", name, value);
        if (!is_moms_affair)
            json_put_count(chunk->amounts, name, MIN(amount, MOST_OF_ANYTHING));
    } else if (pbs_size_parse(value, 1, &amount, NULL) || g_ascii_strcasecmp(value, "false") == 0) {
        g_free(chunk->unknown);
        chunk->unknown = g_strconcat(name, "=", value, NULL);
    } else {
        g_autofree char *feature = pbs_feature(name, value);
        g_string_append_printf(chunk->features, "&%s", feature);
    }
}

static void clear_chunk(void *data)
{
    struct chunk *chunk = data;
    g_free(chunk->node);
    json_decref(chunk->amounts);
    g_string_free(chunk->features, true);
    g_string_free(chunk->settings, true);
    g_free(chunk->unknown);
}

static GArray *chunks_in(const char *text, bool begin_with_nodes)
{
    GArray *chunks = g_array_new(false, false, sizeof(struct chunk));
    g_array_set_clear_func(chunks, clear_chunk);
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy, *part; (part = strsep(&rest, "+"));) {
        struct chunk chunk = {1, NULL, json_object(), g_string_new(NULL), g_string_new(NULL)};
        g_strstrip(g_strdelimit(part, "()", ' '));
        for (char *value; (value = strsep(&part, ":"));) {
            const char *name = strsep(&value, "=");
            if (value)
                read_setting(&chunk, name, value);
            else if (begin_with_nodes)
                read_setting(&chunk, "vnode", name);
            else
                chunk.copies = (int32_t)CLAMP(g_ascii_strtoll(name, NULL, 10), 1, MOST_OF_ANYTHING);
        }
        g_array_append_val(chunks, chunk);
    }
    return chunks;
}

GArray *chunks_of_select(const char *text)
{
    return chunks_in(text, false);
}

GArray *chunks_of_run(const char *text)
{
    return chunks_in(text, true);
}

int64_t chunks_count(const GArray *chunks)
{
    int64_t count = 0;
    chunks_foreach (chunk, chunks)
        count += chunk->copies;
    return MIN(count, MOST_OF_ANYTHING);
}

json_t *chunks_by_node(const GArray *chunks)
{
    json_t *nodes = json_object();
    chunks_foreach (chunk, chunks) {
        const char *node = chunk->node ? chunk->node : "";
        if (!json_object_get(nodes, node))
            json_object_set_new(nodes, node, json_object());
        json_t *sums = json_object_get(nodes, node);
        const char *name = NULL;
        json_t *amount = NULL;
        json_object_foreach (chunk->amounts, name, amount) {
            int64_t sum = json_integer_at(sums, name) + chunk->copies * json_integer_value(amount);
            json_put_count(sums, name, MIN(sum, MOST_OF_ANYTHING));
        }
    }
    return nodes;
}

void amounts_raise(json_t *most, const json_t *amounts)
{
    const char *name = NULL;
    json_t *amount = NULL;
    json_object_foreach ((json_t *)amounts, name, amount)
        if (json_integer_value(amount) > json_integer_at(most, name))
            json_object_set(most, name, amount);
}
