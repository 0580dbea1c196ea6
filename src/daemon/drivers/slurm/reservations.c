#include "daemon/drivers/slurm/reservations.h"

#include "base/text.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/table.h"
#include "daemon/external/terms.h"
#include "model/access.h"

#include <string.h>

/* What is left of a reservation shrinks, so a request is good for only so long. */
#define REVIEW_S 30
#define MARGIN_S (2 * (int64_t)REVIEW_S)

struct visit {
    struct external_driver *driver;
    struct submission *submission;
    struct tracked *job;
    struct quote quote;
};

/* The longest time limit that fits until the next review. */
static int64_t room_s(const struct visit *visit, const json_t *terms)
{
    int64_t start_s = slurm_number(json_text_at(terms, "StartTime"));
    return slurm_number(json_text_at(terms, "EndTime")) -
           MAX(visit->driver->scheduler->now_s + MARGIN_S, start_s);
}

/* Once the job's own limit no longer fits. */
static void plan_review(const struct visit *visit, const json_t *terms)
{
    int64_t last_start_s = slurm_number(json_text_at(terms, "EndTime")) - visit->quote.time_limit_s;
    int64_t due_s = MAX(last_start_s - REVIEW_S, visit->driver->scheduler->now_s + REVIEW_S);
    visit->job->review_s = visit->job->review_s ? MIN(visit->job->review_s, due_s) : due_s;
}

/* Slurm starts a job whose limit outlasts its reservation, and ends it with that. So it is planned
 * for what is left. */
static void fit_into(const struct visit *visit, const json_t *terms)
{
    int64_t left_s = room_s(visit, terms);
    if (left_s <= 0)
        return;
    plan_review(visit, terms);
    if (visit->quote.time_limit_s <= left_s)
        return;
    visit->job->full_limit_s = visit->quote.time_limit_s;
    visit->submission->request.time_limit_s = left_s;
}

static bool is_named(const struct visit *visit, const char *key, const char *name)
{
    const struct job_request *request = &visit->submission->request;
    if (g_str_equal(key, "Users"))
        return g_str_equal(name, request->user);
    if (g_str_equal(key, "Groups"))
        return text_list_has(request->groups, name);
    if (g_str_equal(key, "Accounts"))
        return g_str_equal(name, "root") || g_strcmp0(name, visit->job->seen->account) == 0 ||
               account_is_within(engine_policy(visit->driver->scheduler->engine),
                                 visit->quote.account, name);
    return g_str_equal(name, g_str_equal(key, "QOS") ? visit->quote.qos : visit->quote.partition);
}

/* A list names either those whom it lets in or, each with a minus, those whom it keeps out. */
static bool list_lets_in(const struct visit *visit, const char *key, const char *list)
{
    bool keeps_out = *list == '-';
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++)
        if (is_named(visit, key, *name + (**name == '-')))
            return !keeps_out;
    return keeps_out;
}

static bool attracts(const struct visit *visit, const json_t *terms)
{
    static const char *const keys[] = {SLURM_ACCESS_KEYS};
    if (!text_list_has(json_text_at(terms, "Flags"), "MAGNETIC"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *list = json_text_at(terms, keys[i]);
        if (list && !list_lets_in(visit, keys[i], list))
            return false;
    }
    return true;
}

static bool fits_outside(const struct visit *visit, const struct reservation *reservation)
{
    struct job_request outside = visit->submission->request;
    g_autofree char *excluded = g_strjoin(",", reservation->nodes, outside.excluded_nodes, NULL);
    outside.excluded_nodes = excluded;
    return engine_quote(visit->driver->scheduler->engine, &outside, &(struct quote){0}, NULL);
}

/* Slurm puts a job wholly inside or wholly outside, where the engine would mix the two. So one of
 * several nodes goes in only if it must. */
static void draw_into(const struct visit *visit, const struct reservation *reservation,
                      const json_t *terms)
{
    struct job_request *request = &visit->submission->request;
    g_autofree char *group = slurm_reservation_group(reservation->name);
    visit->job->is_attracted = true;
    if (request->reservation || visit->quote.time_limit_s > room_s(visit, terms) ||
        !name_list_has(reservation->allow.groups, group) ||
        (request->nodes != 1 && fits_outside(visit, reservation)))
        return;
    if (request->nodes != 1)
        request->reservation = submission_keep(visit->submission, reservation->name);
    request->groups = terms_keep(visit->submission, g_strjoin(",", group, request->groups, NULL));
    plan_review(visit, terms);
}

void reservations_apply(struct external_driver *driver, struct submission *submission,
                        struct tracked *job, const struct external_job *told)
{
    struct engine *engine = driver->scheduler->engine;
    const struct policy *policy = engine_policy(engine);
    struct visit visit = {driver, submission, job};
    job->full_limit_s = job->review_s = 0;
    job->is_attracted = false;
    if (told->phase != PHASE_WAITS || !json_object_size(driver->reservations) ||
        !engine_quote(engine, &submission->request, &visit.quote, NULL))
        return;
    for (int32_t i = 0; i < policy->reservation_count; i++) {
        const struct reservation *reservation = &policy->reservations[i];
        const json_t *terms = json_object_get(driver->reservations, reservation->name);
        if (terms && g_strcmp0(told->reservation, reservation->name) == 0)
            fit_into(&visit, terms);
        else if (terms && !told->reservation && attracts(&visit, terms))
            draw_into(&visit, reservation, terms);
    }
}
