#include "daemon/drivers/slurm/client/shares.h"

#include "base/hostlist.h"

#include <inttypes.h>
#include <string.h>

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
