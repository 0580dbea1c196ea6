#include "clients.h"

#include "daemon/api/api.h"
#include "formats/submission_json.h"
#include "machine.h"
#include "store/jobs.h"

#include <inttypes.h>
#include <unistd.h>

#define ARRAY_EVERY 7 /* of the scripts */

static json_t *ask_as(struct world *world, const struct job_request *caller, const char *name,
                      json_t *arguments)
{
    struct reply reply = api_call(
        world->scheduler, &(struct caller){geteuid(), getegid(), caller->user, caller->groups},
        name, arguments);
    if (reply.error)
        tell(world, "%s is refused: %s", name, reply.error->message);
    g_clear_error(&reply.error);
    json_decref(arguments);
    return reply.result;
}

json_t *client_ask(struct world *world, const char *name, json_t *arguments)
{
    static const struct job_request operator= {.user = "ops", .groups = "wheel"};
    return ask_as(world, &operator, name, arguments);
}

/* A term is left out if its job was refused. Free with g_free. */
static char *dependency_text(const struct world *world, const struct job_script *script)
{
    static const char *const kinds[] = {"after", "afterany", "afterok", "afternotok", "singleton"};
    GString *text = g_string_new(NULL);
    for (int32_t i = 0; i < script->request.dependency_count; i++) {
        const struct dependency *term = &script->dependencies[i];
        int64_t id = world->ids[term->target_id];
        if (term->target_id && !id)
            continue;
        if (text->len)
            g_string_append_c(text, script->request.any_dependency_suffices ? '?' : ',');
        g_string_append(text, kinds[term->kind]);
        if (id) /* An array's id comes just before its first task's. */
            g_string_append_printf(text, ":%" PRId64, id - (term->target_id % ARRAY_EVERY == 0));
        if (term->delay_s)
            g_string_append_printf(text, "+%" PRId64, term->delay_s / MINUTE_S);
    }
    return g_string_free(text, text->len == 0);
}

static json_t *submit(struct world *world, int32_t number)
{
    const struct job_script *script = &world->scenario->jobs[number];
    g_autofree char *tag = g_strdup_printf("%d", number);
    g_autofree char *dependency = dependency_text(world, script);
    g_autoptr(Submission) submission = submission_new();
    submission->request = script->request;
    submission->tag = tag;
    submission->dependency = dependency;
    submission->array = number % ARRAY_EVERY == 0 ? "1-3%2" : NULL;
    submission->script = "#!/bin/sh\n";
    submission->directory = "/";
    return ask_as(world, &script->request, "submit",
                  json_pack("{so}", "submission", submission_to_json(submission)));
}

static void allow_repeat(struct world *world, int64_t id)
{
    g_autoptr(StoredJob) stored = job_store_get(world->scheduler->store, id);
    if (!stored || stored->end_s == TIME_NONE)
        return;
    struct job_facts *job = &world->jobs[id];
    struct process *last = machine_last_of(world, id);
    if (last)
        last->is_to_be_repeated = last->is_gone;
    job->repeats++;
    job->repeat_is_last = true;
    job->has_completed |= last && last->is_gone && last->end.outcome == JOB_COMPLETED;
    job->was_cancelled |= job->is_cancelled;
    job->is_cancelled = job->is_held = false;
}

static json_t *requeue(struct world *world, int64_t id)
{
    allow_repeat(world, id);
    return client_ask(world, "requeue", json_pack("{s[o]}", "jobs", json_sprintf("%" PRId64, id)));
}

static json_t *change_job(struct world *world, const struct step *step)
{
    static const char *const names[] = {[STEP_CANCEL] = "cancel", "hold", "release"};
    int64_t id = world->ids[step->subject];
    if (step->kind == STEP_REQUEUE)
        return requeue(world, id);
    world->jobs[id].repeat_is_last = false;
    if (step->kind == STEP_RELEASE)
        world->jobs[id].is_held = false;
    return client_ask(world, names[step->kind],
                      json_pack("{s[o]}", "jobs", json_sprintf("%" PRId64, id)));
}

const char *live_policy_text(const struct scenario *scenario, int32_t index)
{
    g_autoptr(GString) text = g_string_new(scenario->policies[index]);
    g_string_replace(text, "estimates: exact", "estimates: predicted", 0);
    return g_intern_string(text->str);
}

char *deposit_key(const struct world *world, const struct step *step)
{
    return g_strdup_printf("step-%td", step - world->scenario->steps);
}

static json_t *deposit(struct world *world, const struct step *step)
{
    g_autofree char *key = deposit_key(world, step);
    json_t *until = step->until_s == TIME_NEVER ? NULL : json_sprintf("%" PRId64, step->until_s);
    return client_ask(world, "bank-deposit",
                      json_pack("{ss so so so* ss}", "account", step->name, "amount",
                                json_sprintf("%d", step->subject), "from",
                                json_sprintf("%" PRId64, step->from_s), "until", until, "id", key));
}

static int32_t node_of(const struct step *step)
{
    return step->name[1] - '1';
}

/* What a request allows is allowed from now on, as it may take effect with no reply. */
static json_t *send_step(struct world *world, const struct step *step)
{
    switch (step->kind) {
    case STEP_SUBMIT:
        return submit(world, step->subject);
    case STEP_DRAIN:
    case STEP_RESUME:
        world->is_drained[node_of(step)] &= step->kind == STEP_DRAIN;
        return client_ask(
            world, "drain",
            json_pack("{ss sb}", "nodes", step->name, "drained", step->kind == STEP_DRAIN));
    case STEP_RELOAD:
        world->policy_text = NULL;
        return client_ask(world, "reload",
                          json_pack("{ss ss}", "origin", STATE_DIR "/policy.yaml", "text",
                                    live_policy_text(world->scenario, step->subject)));
    case STEP_DEPOSIT:
        return deposit(world, step);
    default:
        return change_job(world, step);
    }
}

static json_t *some_job(struct world *world)
{
    return json_sprintf("%" PRId64, world->ids[between(&world->dice, 1, MOST_JOBS / 2)]);
}

void clients_look(struct world *world)
{
    const char *name = pick(&world->dice, "queue", "history", "show", "why", "shares", "limits");
    json_decref(client_ask(world, name, json_pack("{so}", "job", some_job(world))));
    store_check(world->scheduler->store, NULL);
}

void clients_meddle(struct world *world)
{
    struct dice *dice = &world->dice;
    const char *change = pick(dice, "--time=45", "--nice=7", "--qos=low", "--job-name=other");
    json_int_t start_s = world->now_s + between(dice, 0, 3600);
    g_autoptr(Json) job = some_job(world);
    int32_t choice = between(dice, 0, 5);
    g_autoptr(Json) reply = NULL;
    int64_t id = g_ascii_strtoll(json_string_value(job), NULL, 10);
    world->jobs[id].limit_was_meddled_with |= choice <= 1 && g_str_has_prefix(change, "--time");
    if (choice <= 1)
        reply =
            client_ask(world, "update", json_pack("{s[O] s[s]}", "jobs", job, "options", change));
    else if (choice == 2)
        reply = requeue(world, id);
    else if (choice == 3)
        reply = client_ask(world, "bank-refund", json_pack("{sO}", "job", job));
    else if (choice == 4)
        reply = client_ask(
            world, "bank-transfer",
            json_pack("{ss ss ss}", "source", "physics", "account", "arts", "amount", "1.5"));
    else
        reply =
            client_ask(world, "reserve",
                       json_pack("{s{so sI sI si ss}}", "reservation", "name",
                                 json_sprintf("r%" JSON_INTEGER_FORMAT, start_s), "start", start_s,
                                 "end", start_s + HOUR_S, "cpus", 1, "charge_idle_to", "science"));
    tell(world, "meddling of kind %d is %s", choice, reply ? "taken" : "not taken");
}

static const struct step *end_of_steps(const struct world *world)
{
    return world->scenario->steps + world->scenario->step_count;
}

static bool needs_a_job_id(const struct world *world, const struct step *step)
{
    if (step->kind == STEP_SUBMIT)
        return world->scenario->jobs[step->subject].request.dependency_count > 0;
    return step->kind <= STEP_REQUEUE;
}

json_t *clients_send(struct world *world)
{
    json_t *replies = json_array();
    bool awaits_an_id = false;
    for (const struct step *step = world->next_step; clients_next_s(world) <= world->now_s;
         step++) {
        if (step == end_of_steps(world) || step->time_s > world->now_s ||
            (awaits_an_id && needs_a_job_id(world, step)))
            break;
        awaits_an_id |= step->kind == STEP_SUBMIT;
        tell(world, "send the step of %" PRId64, step->time_s - ORIGIN_S);
        json_t *reply = world->scheduler->store_error ? NULL : send_step(world, step);
        json_array_append_new(replies, reply ? reply : json_null());
    }
    return replies;
}

static void hear_submission(struct world *world, int32_t number, const json_t *reply)
{
    int64_t tasks = json_integer_at(reply, "tasks");
    int64_t first = json_integer_at(reply, "id") + (tasks > 0);
    g_assert(first + tasks < MOST_JOB_IDS);
    world->ids[number] = first;
    tell(world, "script %d is job %" PRId64, number, first);
    for (int64_t id = first; id < first + MAX(tasks, 1); id++) {
        expect(world, !world->jobs[id].script, "two jobs have the id %" PRId64, id);
        world->jobs[id].script = &world->scenario->jobs[number];
    }
}

static void hear_change(struct job_facts *job, enum step_kind kind, const json_t *reply)
{
    if (json_array_size(json_object_get(reply, "problems")) > 0)
        return;
    job->was_cancelled |= kind == STEP_CANCEL;
    if (job->repeat_is_last)
        return;
    job->is_cancelled |= kind == STEP_CANCEL;
    job->is_held = kind == STEP_HOLD || (job->is_held && kind != STEP_RELEASE);
}

static void hear(struct world *world, const struct step *step, const json_t *reply)
{
    if (step->kind == STEP_SUBMIT) {
        hear_submission(world, step->subject, reply);
    } else if (step->kind == STEP_DRAIN || step->kind == STEP_RESUME) {
        world->is_drained[node_of(step)] = step->kind == STEP_DRAIN;
    } else if (step->kind == STEP_RELOAD) {
        world->sights[SIGHT_RELOAD]++;
        world->policy_text = live_policy_text(world->scenario, step->subject);
    } else if (step->kind == STEP_DEPOSIT) {
        world->sights[SIGHT_REPEATED_DEPOSIT] += json_flag_at(reply, "repeated");
        g_ptr_array_add(world->deposits, (void *)step);
    } else {
        hear_change(&world->jobs[world->ids[step->subject]], step->kind, reply);
    }
}

void clients_hear(struct world *world, const json_t *replies)
{
    size_t count = json_array_size(replies);
    for (size_t i = 0; i < count; i++, world->next_step++)
        if (!json_is_null(json_array_get(replies, i)))
            hear(world, world->next_step, json_array_get(replies, i));
    if (count > 0 && world->next_step[-1].kind != STEP_SUBMIT && strikes(world, 4))
        world->next_step--; /* once more, for good measure */
}

int64_t clients_next_s(const struct world *world)
{
    if (world->next_step == end_of_steps(world))
        return TIME_NEVER;
    return MAX(world->next_step->time_s, world->retry_s);
}
