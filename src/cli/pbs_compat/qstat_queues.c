/* qstat on queues and the server. */
#include "base/text.h"
#include "cli/client.h"
#include "cli/pbs_compat/qstat.h"
#include "cli/pbs_compat/terms.h"
#include "cli/slurm_compat/job_feed.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* In the order of the columns, with the total first. */
static const char states[] = "*QRHWTE";

struct tally {
    int counts[sizeof states];
};

static bool names_queue(const char *operand, const json_t *partition)
{
    g_autofree char *name = g_strndup(operand, strcspn(operand, "@"));
    const char *server = operand + strlen(name);
    return (!*server || strcmp(server + 1, PBS_SERVER) == 0) &&
           (*name ? g_strcmp0(name, json_text_at(partition, "partition")) == 0 : *server != '\0');
}

json_t *qstat_site_with(char *const *queues, int *status)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) site = client_call(NULL, "site", NULL, &error);
    const json_t *partitions = json_object_get(site, "partitions");
    *status = site ? 0 : pbs_fail(error);
    for (; site && *queues; queues++) {
        size_t i = 0;
        while (i < json_array_size(partitions) &&
               !names_queue(*queues, json_array_get(partitions, i)))
            i++;
        if (i == json_array_size(partitions))
            *status = pbs_error(EXIT_UNKNOWN_QUEUE, "Unknown queue %s", *queues);
    }
    return *status ? NULL : g_steal_pointer(&site);
}

/* The server's is that of "". */
static struct tally *tally_of(GHashTable *tallies, const char *queue)
{
    if (!g_hash_table_contains(tallies, queue))
        g_hash_table_insert(tallies, g_strdup(queue), g_new0(struct tally, 1));
    return g_hash_table_lookup(tallies, queue);
}

static void count_jobs(void *tallies, json_t *jobs)
{
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job) {
        const char *queues[] = {"", json_text_at(job, "partition")};
        for (size_t k = 0; k < G_N_ELEMENTS(queues) && queues[k]; k++) {
            int *counts = tally_of(tallies, queues[k])->counts;
            counts[0]++;
            counts[strchrnul(states, pbs_job_state(job)) - states]++;
        }
    }
}

static void print_counts(const char *name, const int *counts, const char *switches,
                         const char *last)
{
    printf("%-16s %5d %5d%s", pbs_word(name, 16).text, 0, counts[0], switches);
    for (size_t i = 1; states[i]; i++)
        printf(" %5d", counts[i]);
    printf(" %s\n", last);
}

static void print_queue(const struct pbs_line *line, const json_t *partition, GHashTable *tallies)
{
    const char *name = json_text_at(partition, "partition");
    const int *counts = tally_of(tallies, name)->counts;
    int running = counts[strchr(states, 'R') - states] + counts[strchr(states, 'E') - states];
    bool is_wanted = !line->operands[0];
    for (char **operand = line->operands; *operand; operand++)
        is_wanted |= names_queue(*operand, partition);
    if (is_wanted && line->values['Q'])
        print_counts(name, counts, " yes yes", json_flag_at(partition, "routes") ? "Rout" : "Exec");
    else if (is_wanted)
        printf("%-16s   --      --    %8s  --  %5d %5d   --   E R\n", pbs_word(name, 16).text,
               pbs_clock(json_seconds_at(partition, "max_time_s", TIME_NONE)).text, running,
               counts[0] - running);
}

int qstat_show_queues(const struct pbs_line *line)
{
    if (line->values['f'] || (line->values['B'] && line->operands[0]))
        return pbs_error(ERROR_USAGE,
                         "-Q, -q and -B have only their tables; `mete check` sums up the policy");
    int status = 0;
    g_autoptr(Json) site = qstat_site_with(line->operands, &status);
    if (!site)
        return status;
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) query = json_object();
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!job_feed_read(&(struct job_feed){query, TIME_NEVER, .take = count_jobs, tallies}, &error))
        return pbs_fail(error);
    if (line->values['B']) {
        puts("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
             "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------");
        print_counts(PBS_SERVER, tally_of(tallies, "")->counts, "", "Active");
        return 0;
    }
    puts(line->values['Q']
             ? "Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
               "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----"
             : "\nserver: " PBS_SERVER
               "\n\nQueue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
               "---------------- ------ -------- -------- ---- ----- ----- ----  -----");
    const json_t *partitions = json_object_get(site, "partitions");
    for (size_t i = 0; i < json_array_size(partitions); i++)
        print_queue(line, json_array_get(partitions, i), tallies);
    return 0;
}
