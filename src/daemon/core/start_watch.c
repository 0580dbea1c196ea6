#include "daemon/core/start_watch.h"

#include "base/hash.h"
#include "daemon/core/scheduler.h"
#include "store/start_samples.h"

/* A sample copies the engine and runs it forward. The pause after it grows with what there was to
 * copy, by a second for so many, which keeps samples to well under a hundredth of the time. */
#define SIZE_PER_PAUSE_S 10
#define PAST_PER_PAUSE_S 200
#define LONGEST_PAUSE_S HOUR_S

struct start_watch {
    struct track_record *record;
    GArray *unstored;     /* ids of the jobs whose samples have changed */
    int64_t candidate_id; /* one of the jobs that came since the last sample; 0: none */
    int64_t ticket;       /* for its estimate, once that has been asked for */
    int64_t sampled_s;
    int64_t pause_s;
};

struct start_watch *start_watch_new(struct store *store)
{
    struct start_watch *watch = g_new(struct start_watch, 1);
    *watch = (struct start_watch){start_sample_store_load(store),
                                  g_array_new(false, false, sizeof(int64_t))};
    return watch;
}

void start_watch_free(struct start_watch *watch)
{
    if (!watch)
        return;
    track_record_free(watch->record);
    g_array_unref(watch->unstored);
    g_free(watch);
}

const struct track_record *start_watch_record(const struct start_watch *watch)
{
    return watch->record;
}

/* The lowest lot wins, so that the first job of a burst is no likelier than the last. */
static uint64_t lot_of(int64_t job_id)
{
    return job_id ? hash_mix((uint64_t)job_id) : UINT64_MAX;
}

static void consider(struct start_watch *watch, int64_t job_id, bool is_new_and_waits)
{
    if (is_new_and_waits && !watch->ticket && lot_of(job_id) < lot_of(watch->candidate_id))
        watch->candidate_id = job_id;
    else if (!is_new_and_waits && job_id == watch->candidate_id)
        watch->candidate_id = watch->ticket = 0;
}

static void settle(struct start_watch *watch, int64_t job_id, int64_t start_s)
{
    if (track_record_settle(watch->record, job_id, start_s))
        g_array_append_val(watch->unstored, job_id);
}

void start_watch_excuse(struct start_watch *watch, int64_t job_id)
{
    settle(watch, job_id, TIME_NONE);
}

void start_watch_note(struct start_watch *watch, int64_t job_id, const struct job_view *view)
{
    bool waits = view && !view->run && !view->progress.held;
    consider(watch, job_id,
             waits && view->progress.submit_s >= watch->sampled_s &&
                 !track_record_following(watch->record, job_id));
    if (!waits)
        settle(watch, job_id, view && view->run ? view->run->start_s : TIME_NONE);
}

void start_watch_store(struct start_watch *watch, struct store *store)
{
    if (watch->unstored->len == 0)
        return;
    for (guint i = 0; i < watch->unstored->len; i++) {
        int64_t job_id = g_array_index(watch->unstored, int64_t, i);
        g_autoptr(GArray) samples = track_record_samples(watch->record, job_id);
        start_sample_store_replace(store, job_id, samples);
    }
    g_array_set_size(watch->unstored, 0);
    g_autoptr(GArray) all = track_record_samples(watch->record, 0);
    if (all->len > 0)
        start_sample_store_drop_started_before(store,
                                               g_array_index(all, struct start_sample, 0).start_s);
}

void start_watch_sample(struct start_watch *watch, struct scheduler *scheduler)
{
    struct engine *engine = scheduler->engine;
    int64_t now_s = engine_now_s(engine);
    if (!watch->candidate_id || now_s < watch->sampled_s + watch->pause_s ||
        !estimate_runner_await(&scheduler->estimate_runner, engine, &watch->ticket))
        return;
    engine_keep_estimates(engine, true);
    g_array_append_val(watch->unstored, watch->candidate_id);
    int64_t older_id = track_record_follow(watch->record, engine, watch->candidate_id);
    if (older_id)
        g_array_append_val(watch->unstored, older_id);
    engine_keep_estimates(engine, false);
    int64_t pause_s = 1 + engine_estimate_size(engine) / SIZE_PER_PAUSE_S +
                      scheduler->usage_records / PAST_PER_PAUSE_S;
    watch->candidate_id = watch->ticket = 0;
    watch->sampled_s = now_s;
    watch->pause_s = MIN(pause_s, LONGEST_PAUSE_S);
}
