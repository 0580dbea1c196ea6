#include "cli/analysis/causes.h"

#include "cli/whatif/input.h"
#include "replay/calibration/waits.h"

struct causes {
    const struct analysis_options *options;
    struct workload *workload; /* NULL once it has grown too large */
    GHashTable *rows;          /* from the address of a job's id to the index of its row */
    bool has_waits;
};

struct causes *causes_new(const struct analysis_options *options)
{
    struct causes *causes = g_new(struct causes, 1);
    *causes = (struct causes){options, workload_new(), g_hash_table_new(NULL, NULL)};
    return causes;
}

void causes_free(struct causes *causes)
{
    if (!causes)
        return;
    workload_free(causes->workload);
    g_hash_table_unref(causes->rows);
    g_free(causes);
}

void causes_give_up(struct causes *causes)
{
    if (causes)
        g_clear_pointer(&causes->workload, workload_free);
}

void causes_note(struct causes *causes, const struct job_frame *job_frame,
                 const struct job_record *record)
{
    const struct row *row = &job_frame->rows[job_frame->count - 1];
    if (record->submit_s == TIME_NONE || (!row->has_cpus && !record->request.gpus))
        return;
    causes->has_waits |= row->matches && row_start_s(row) > row->submit_s;
    if (!causes->workload)
        return;
    guint count = causes->workload->records->len;
    workload_add(causes->workload, record);
    if (causes->workload->records->len == count)
        return;
    g_hash_table_insert(causes->rows, (char *)workload_at(causes->workload, count)->id,
                        GSIZE_TO_POINTER(job_frame->count - 1));
    if (count == RUNS_EXPLAINED_UNASKED && !causes->options->wants_causes)
        causes_give_up(causes);
}

static void hand_over(const struct causes *causes, const struct inference *inference,
                      struct job_frame *job_frame)
{
    job_frame->splits = g_new0(struct wait_split, job_frame->count);
    for (size_t i = 0; i < inference->past->job_count; i++) {
        const struct past_job *job = &inference->past->jobs[i];
        void *row = NULL;
        if (past_has_wait(job, causes->workload) &&
            g_hash_table_lookup_extended(
                causes->rows, workload_at(causes->workload, job->record)->id, NULL, &row))
            job_frame->splits[GPOINTER_TO_SIZE(row)] = inference->jobs[i].split;
    }
}

bool causes_find(struct causes *causes, struct job_frame *job_frame,
                 const struct policy_source *source, const struct job_file_facts *facts,
                 GError **error)
{
    const struct analysis_options *options = causes->options;
    struct workload *workload = causes->workload;
    job_frame->has_unsplit_waits = causes->has_waits && !workload;
    if (!causes->has_waits || !workload)
        return true;
    g_auto(ReplayInput) input = {0};
    if (!replay_input_open(&input, options->paths, &options->files, options->state, error))
        return false;
    workload->site = input.site;
    workload->pool_cpus = *options->paths ? facts->pool_cpus : input.facts.pool_cpus;
    workload->origin_s = facts->origin_s;
    workload->zone = facts->zone ? g_time_zone_ref(facts->zone) : NULL;
    workload_prepare_replay(workload, NODE_CPUS_MAX);
    if (!workload_has_starts(workload))
        return true;

    /* Only an operator is sent the scheduler's policy. */
    const char *own_text = json_text_at(input.setting, "policy");
    g_autoptr(PolicySource) own =
        source ? NULL : policy_source_parse(own_text ? own_text : "", OWN_POLICY, NULL, error);
    struct inference_request request = {source ? source : own, workload,
                                        (int32_t)MIN(options->capacity[HELD_CPUS], NODE_CPUS_MAX)};
    g_autoptr(Inference) inference = request.source ? inference_run(&request, error) : NULL;
    bool is_own = own && own_text && !request.pool_cpus;
    if (!inference || (is_own && !waits_ask_engine(inference, workload, error)))
        return false;
    hand_over(causes, inference, job_frame);
    return true;
}
