#include "daemon/drivers/slurm/licenses.h"

#include "daemon/drivers/slurm/client/table.h"
#include "daemon/external/waiting.h"

#include <string.h>

const char *licenses_of(const struct tracked *job, const struct external_job *told)
{
    bool is_chosen = told->phase == PHASE_WAITS && told->license_choice && job->chosen_license;
    return is_chosen ? job->chosen_license : told->licenses;
}

/* From `name` or `name:2`; -1 if the policy lacks it. */
static int32_t license_in(const struct policy *policy, const char *item, int64_t *count)
{
    g_autofree char *name = g_strndup(item, strcspn(item, ":*="));
    *count = item[strlen(name)] ? slurm_number(item + strlen(name) + 1) : 1;
    return policy_license_index(policy, name);
}

/* By the policy's index. Free with g_free. */
static int64_t *count_used(const struct external_driver *driver, const struct policy *policy)
{
    const struct external_jobs *listed = driver->queue_poll->jobs;
    int64_t *used = g_new0(int64_t, policy->license_count + 1);
    for (unsigned i = 0; i < listed->all->len; i++) {
        struct engine *engine = driver->scheduler->engine;
        int64_t id = external_job_at(listed, i)->id;
        struct job_view view;
        if (!engine_job_is_running(engine, id) || !engine_view_job(engine, id, &view) ||
            !view.request.licenses)
            continue;
        g_auto(GStrv) items = g_strsplit(view.request.licenses, ",", -1);
        for (char **item = items; *item; item++) {
            int64_t count = 0;
            int32_t index = license_in(policy, *item, &count);
            if (index >= 0)
                used[index] += count;
        }
    }
    return used;
}

/* The first that is free. While none is, the job stays with the one that it has. */
static void choose(struct external_driver *driver, struct tracked *job, const int64_t *used)
{
    const struct policy *policy = engine_policy(driver->scheduler->engine);
    g_auto(GStrv) items = g_strsplit(job->seen->license_choice, "|", -1);
    for (char **item = items; *item; item++) {
        int64_t count = 0;
        int32_t index = license_in(policy, *item, &count);
        if (index < 0 || count < 0 || count > policy->licenses[index].count - used[index])
            continue;
        if (g_strcmp0(job->chosen_license, *item) != 0) {
            g_free(job->chosen_license);
            job->chosen_license = g_strdup(*item);
            job->request_fingerprint = 0;
            waiting_follow(driver, job);
        }
        return;
    }
}

void licenses_choose(struct external_driver *driver)
{
    struct engine *engine = driver->scheduler->engine;
    const struct external_jobs *listed = driver->queue_poll->jobs;
    g_autofree int64_t *used = NULL;
    for (unsigned i = 0; driver->mode == MODE_CONTROL && i < listed->all->len; i++) {
        const struct external_job *seen = external_job_at(listed, i);
        if (!seen->license_choice || seen->phase != PHASE_WAITS ||
            engine_job_is_running(engine, seen->id))
            continue;
        used = used ? used : count_used(driver, engine_policy(engine));
        choose(driver, tracked_find(driver, seen->id), used);
    }
}
