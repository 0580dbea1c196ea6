#include "listener.h"

#include "base/text.h"
#include "machine.h"
#include "store/notices.h"

#include <inttypes.h>

/* So that no notice fails until it is given up. */
#define MOST_FAILURES 5

static const char *subject_of(const char *event, int64_t job_id, int64_t run_number)
{
    g_autofree char *text =
        g_strdup_printf("%s of %" PRId64 ".%" PRId64, event, job_id, run_number);
    return g_intern_string(text);
}

/* A launch that never happened leaves a gap in the runs' numbers, but is not counted. */
static int32_t launches_of(const struct world *world, struct run_id last)
{
    int32_t count = 0;
    foreach_process (process, world)
        count += process->id.job_id == last.job_id && process->id.number <= last.number;
    return count;
}

static bool end_is_true(struct world *world, int64_t job_id, const json_t *facts)
{
    if (text_list_has("PENDING,RUNNING", json_text_at(facts, "state")))
        return false;
    int64_t later_launches = -json_integer_at(facts, "run_count");
    foreach_process (process, world)
        later_launches += process->id.job_id == job_id;
    const struct process *last = machine_last_of(world, job_id);
    return !last || last->is_gone || (later_launches > 0 && world->jobs[job_id].repeats > 0);
}

/* A job that is requeued after its end has another. */
static int32_t number_of_end(struct world *world, int64_t job_id, const char *id)
{
    int32_t number = 0;
    for (; number < world->jobs[job_id].repeats; number++) {
        const char *known =
            g_hash_table_lookup(world->notice_ids, subject_of("end", job_id, number));
        if (!known || g_str_equal(known, id))
            break;
    }
    return number;
}

/* Returns what the notice tells. */
static const char *audit_notice(struct world *world, const json_t *facts)
{
    const char *event = json_text_at(facts, "event");
    const char *id = json_text_at(facts, "notice_id");
    bool starts = g_str_equal(event, "start");
    struct run_id run = {json_integer_at(facts, "id")};
    run.number = starts ? (int32_t)json_integer_at(facts, "run_count")
                        : number_of_end(world, run.job_id, id);
    const char *subject = subject_of(event, run.job_id, run.number);
    const struct process *last = machine_last_of(world, run.job_id);
    tell(world, "notice of the %s", subject);
    expect(world, !store_has_uncommitted_writes(world->scheduler->store), "it is not on disk");
    if (!run.job_id)
        return subject;
    expect(world,
           starts ? last && launches_of(world, last->id) >= run.number
                  : end_is_true(world, run.job_id, facts),
           "the notice of the %s is not true", subject);
    const char *earlier_id = g_hash_table_lookup(world->notice_ids, subject);
    world->sights[SIGHT_NOTICE_REPEATED] += earlier_id != NULL;
    expect(world, !earlier_id || g_str_equal(earlier_id, id), "the %s has two ids", subject);
    g_hash_table_insert(world->notice_ids, (char *)subject, g_strdup(id));
    return subject;
}

void listener_call(struct world *world, const char *input, void *tag)
{
    /* The scheduler has died before this, or tells of a past that has been overtaken. */
    if (world->orders_left == 0 || world->is_put_back)
        return;
    g_autoptr(Json) facts = json_loads(input, 0, NULL);
    const char *subject = audit_notice(world, facts);
    struct call call = {tag, world->now_s + (strikes(world, 6) ? between(&world->dice, 1, 60) : 0),
                        world->notice_failures < MOST_FAILURES && strikes(world, 10)};
    world->notice_failures += call.fails;
    world->sights[SIGHT_NOTICE_FAILED] += call.fails;
    if (!call.fails)
        g_hash_table_add(world->delivered, (char *)subject);
    g_array_append_val(world->calls, call);
}

void listener_advance(struct world *world)
{
    for (guint i = 0; i < world->calls->len;) {
        struct call call = g_array_index(world->calls, struct call, i);
        if (call.end_s > world->now_s) {
            i++;
            continue;
        }
        g_array_remove_index(world->calls, i);
        world->on_call_end(call.tag, call.fails ? "exit status 1" : NULL);
    }
}

int64_t listener_next_s(const struct world *world)
{
    int64_t next_s = TIME_NEVER;
    for (guint i = 0; i < world->calls->len; i++)
        next_s = MIN(next_s, g_array_index(world->calls, struct call, i).end_s);
    return next_s;
}

static void expect_delivered(struct world *world, const char *subject)
{
    expect(world, g_hash_table_contains(world->delivered, subject), "nobody heard of the %s",
           subject);
}

void listener_audit(struct world *world)
{
    expect(world, notice_store_count(world->scheduler->store) == 0, "notices are still stored");
    if (!world->notifies)
        return;
    foreach_process (process, world)
        expect_delivered(world,
                         subject_of("start", process->id.job_id, launches_of(world, process->id)));
    for (int64_t id = 1; id < MOST_JOB_IDS; id++)
        if (world->jobs[id].script)
            expect_delivered(world, subject_of("end", id, 0));
}
