#include "daemon/drivers/slurm/client/shares.h"

#include "base/hostlist.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>
#include <string.h>

#define ASKING_US (G_USEC_PER_SEC / 3)

/* Of `0-3,8`. */
static int64_t count_cpus(const char *ids)
{
    g_autofree char *list = g_strdup_printf("c[%s]", ids ? ids : "");
    g_autoptr(GPtrArray) cpus = hostlist_expand(list, NULL);
    return cpus ? cpus->len : 0;
}

/* Takes its nodes out of `left`, and returns their CPUs; -1 if one of them is not there. */
static int64_t add_share(GString *shares, const char *part, GHashTable *left)
{
    g_autofree char *hosts = g_strndup(part, strcspn(part, " "));
    g_autofree char *ids = slurm_item(part, ' ', "CPU_IDs");
    g_autofree char *memory = slurm_item(part, ' ', "Mem");
    g_autofree char *gres = slurm_item(part, ' ', "GRES");
    g_autoptr(GPtrArray) names = hostlist_expand(hosts, NULL);
    for (unsigned i = 0; names && i < names->len; i++)
        if (!g_hash_table_remove(left, names->pdata[i]))
            return -1;
    int64_t cpus = count_cpus(ids);
    g_string_append_printf(shares, "%s%s:%" PRId64 ":%" PRId64 ":%d", shares->len ? ";" : "", hosts,
                           cpus, slurm_size_mib(memory), slurm_gpus_in(gres).count);
    return names ? cpus * names->len : -1;
}

/* The job's name is in the same line. A share that it forges would name some node twice. */
char *slurm_shares_parse(const struct external_job *job, const char *line)
{
    g_autoptr(GPtrArray) nodes = hostlist_expand(job->node_list, NULL);
    g_autoptr(GHashTable) left = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; nodes && i < nodes->len; i++)
        g_hash_table_add(left, nodes->pdata[i]);
    g_auto(GStrv) parts = g_strsplit(line, " Nodes=", -1);
    g_autoptr(GString) shares = g_string_new(NULL);
    int64_t cpus = 0;
    for (unsigned i = 1; parts[0] && parts[i]; i++) {
        int64_t more = add_share(shares, parts[i], left);
        if (more < 0)
            return NULL;
        cpus += more;
    }
    bool agrees = g_hash_table_size(left) == 0 && cpus == slurm_job_total(job, "cpu");
    return agrees ? g_strdup(shares->str) : NULL;
}

static char *ask(const struct external_job *job)
{
    struct job_id_text label = external_job_label(job);
    g_autofree char *line = slurm_tool_output(
        (const char *[]){"scontrol", "-d", "-o", "show", "job", label.text, NULL}, NULL);
    return line ? slurm_shares_parse(job, line) : NULL;
}

static gboolean is_not_among(void *key, void *value G_GNUC_UNUSED, void *current)
{
    return !g_hash_table_contains(current, key);
}

void slurm_shares_read(GHashTable *cache, struct external_jobs *jobs, bool are_all)
{
    int64_t deadline_us = g_get_monotonic_time() + ASKING_US;
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < jobs->all->len; i++) {
        struct external_job *job = external_job_at(jobs, i);
        if (job->phase != PHASE_RUNS || job->nodes < 2 || !job->node_list)
            continue;
        char *key =
            g_strdup_printf("%" PRId64 " %" PRId64 " %s", job->id, job->start_s, job->node_list);
        if (!g_hash_table_contains(cache, key) && g_get_monotonic_time() < deadline_us)
            g_hash_table_insert(cache, g_strdup(key), ask(job));
        const char *shares = g_hash_table_lookup(cache, key);
        job->shares = shares ? g_string_chunk_insert(jobs->texts, shares) : NULL;
        g_hash_table_add(current, key);
    }
    if (are_all)
        g_hash_table_foreach_remove(cache, is_not_among, current);
}
