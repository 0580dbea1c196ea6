#include "daemon/drivers/direct/idle_gpus.h"

#include "daemon/core/job_json.h"
#include "daemon/core/mail/mail.h"
#include "daemon/core/notifier.h"
#include "os/background_task.h"
#include "os/log.h"
#include "os/nvml.h"

#include <inttypes.h>

#define READ_EVERY_S 20
#define TOO_LONG_S HOUR_S

struct watched_run {
    struct run_id id;
    GStrv cards;           /* NULL until its first reading */
    int64_t *idle_since_s; /* for each; TIME_NEVER if it was busy, or could not be read */
    bool was_told;
};

/* The thread's, while it works. */
struct reading {
    GHashTable *is_idle; /* by a card's name */
    bool has_library;
};

struct idle_gpus {
    struct scheduler *scheduler;
    struct launcher *launcher;
    struct event_base *loop;
    struct background_task *task; /* NULL until it is needed */
    GHashTable *runs;             /* struct watched_run, by its job's id */
    int64_t due_s;
    bool is_blind; /* no card can be read here */
};

static void watched_run_free(void *data)
{
    struct watched_run *run = data;
    g_strfreev(run->cards);
    g_free(run->idle_since_s);
    g_free(run);
}

static void reading_free(void *data)
{
    struct reading *reading = data;
    g_hash_table_unref(reading->is_idle);
    g_free(reading);
}

struct idle_gpus *idle_gpus_new(struct scheduler *scheduler, struct launcher *launcher,
                                struct event_base *loop)
{
    struct idle_gpus idle_gpus = {
        scheduler, launcher, loop,
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, watched_run_free),
        .due_s = TIME_NEVER};
    return g_memdup2(&idle_gpus, sizeof idle_gpus);
}

void idle_gpus_free(struct idle_gpus *idle_gpus)
{
    if (!idle_gpus)
        return;
    background_task_free(idle_gpus->task, reading_free);
    g_hash_table_unref(idle_gpus->runs);
    g_free(idle_gpus);
}

void idle_gpus_watch(struct idle_gpus *idle_gpus, struct run_id run)
{
    if (idle_gpus->is_blind)
        return;
    struct watched_run *watched = g_memdup2(&(struct watched_run){run}, sizeof *watched);
    g_hash_table_replace(idle_gpus->runs, &watched->id.job_id, watched);
    idle_gpus->due_s = MIN(idle_gpus->due_s, idle_gpus->scheduler->now_s + READ_EVERY_S);
}

int64_t idle_gpus_due_s(const struct idle_gpus *idle_gpus)
{
    bool is_reading = idle_gpus->task && background_task_is_busy(idle_gpus->task);
    if (is_reading)
        return background_task_is_done(idle_gpus->task) ? 0 : TIME_NEVER;
    /* The scheduler's time may have gone back. */
    bool is_far = idle_gpus->due_s < TIME_NEVER &&
                  idle_gpus->due_s > idle_gpus->scheduler->now_s + READ_EVERY_S;
    return is_far ? 0 : idle_gpus->due_s;
}

static void read_cards(void *data)
{
    struct reading *reading = data;
    reading->has_library = nvml_is_installed();
    GHashTableIter cards;
    g_hash_table_iter_init(&cards, reading->is_idle);
    for (void *card; g_hash_table_iter_next(&cards, &card, NULL);) {
        struct gpu_use use;
        g_hash_table_iter_replace(&cards,
                                  GINT_TO_POINTER(nvml_read(card, &use) && use.busy_percent == 0));
    }
    nvml_close();
}

static bool view_of(const struct idle_gpus *idle_gpus, const struct watched_run *run,
                    struct job_view *view)
{
    return engine_view_terms(idle_gpus->scheduler->engine, run->id.job_id, view) && view->run &&
           view->run->number == run->id.number;
}

/* False if it has none. */
static bool find_cards(const struct idle_gpus *idle_gpus, struct watched_run *run)
{
    struct run_sight sight;
    if (!run->cards && launcher_look(idle_gpus->launcher, run->id, &sight)) {
        run->cards = g_strsplit(sight.gpus, ",", -1);
        run->idle_since_s = g_new(int64_t, g_strv_length(run->cards));
        for (guint i = 0; run->cards[i]; i++)
            run->idle_since_s[i] = TIME_NEVER;
        g_free(sight.gpus);
    }
    return run->cards && run->cards[0];
}

static void begin_reading(struct idle_gpus *idle_gpus)
{
    struct reading *reading = g_new0(struct reading, 1);
    reading->is_idle = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter runs;
    g_hash_table_iter_init(&runs, idle_gpus->runs);
    for (void *data; g_hash_table_iter_next(&runs, NULL, &data);) {
        struct watched_run *run = data;
        struct job_view view;
        if (idle_gpus->is_blind || !view_of(idle_gpus, run, &view) || !find_cards(idle_gpus, run)) {
            g_hash_table_iter_remove(&runs);
            continue;
        }
        for (char **card = run->cards; *card; card++)
            g_hash_table_insert(reading->is_idle, g_strdup(*card), NULL);
    }
    bool has_cards = g_hash_table_size(reading->is_idle) > 0;
    idle_gpus->due_s = has_cards ? idle_gpus->scheduler->now_s + READ_EVERY_S : TIME_NEVER;
    if (has_cards && !idle_gpus->task)
        idle_gpus->task = background_task_new(idle_gpus->loop, NULL);
    if (has_cards && idle_gpus->task)
        background_task_start(idle_gpus->task, read_cards, reading);
    else
        reading_free(reading);
}

/* Those that have been idle too long, as `2,3`, and since when all have; NULL if there is none. */
static char *long_idle_cards(const struct watched_run *run, int64_t now_s, int64_t *since_s)
{
    GString *list = g_string_new(NULL);
    *since_s = TIME_NONE;
    for (guint i = 0; run->cards && run->cards[i]; i++) {
        if (run->idle_since_s[i] > now_s - TOO_LONG_S)
            continue;
        g_string_append_printf(list, "%s%s", list->len ? "," : "", run->cards[i]);
        *since_s = MAX(*since_s, run->idle_since_s[i]);
    }
    return g_string_free(list, list->len == 0);
}

/* NULL unless it has such cards. */
static char *sentence_on(const struct watched_run *run, const struct job_view *view, int64_t now_s)
{
    int64_t since_s = 0;
    g_autofree char *cards = long_idle_cards(run, now_s, &since_s);
    struct job_id_text label =
        job_id_format(run->id.job_id, view->request.array_id, view->request.array_index);
    return cards ? g_strdup_printf("job %s has held GPU %s for %s without using it; `mete cancel "
                                   "%s` would free it",
                                   label.text, cards, duration_format_brief(now_s - since_s).text,
                                   label.text)
                 : NULL;
}

static void tell_owner(const struct idle_gpus *idle_gpus, struct run_id run, const char *sentence)
{
    struct scheduler *scheduler = idle_gpus->scheduler;
    g_autoptr(StoredJob) job = job_store_get(scheduler->store, run.job_id);
    if (!job)
        return;
    log_line("%s", sentence);
    g_autoptr(Json) facts = job_json(scheduler, job, true);
    idle_gpus_describe(idle_gpus, run, facts);
    notifier_idle_gpus(scheduler->notifier, job->user, facts);
    g_autofree char *message = mail_to_owner(scheduler->store, job, "Holds an idle GPU", sentence);
    if (message && notifier_can_mail(scheduler->notifier))
        notifier_mail(scheduler->notifier, job->user, message);
}

static void take_reading(struct idle_gpus *idle_gpus, const struct reading *reading)
{
    int64_t now_s = idle_gpus->scheduler->now_s;
    idle_gpus->is_blind = !reading->has_library;
    GHashTableIter runs;
    g_hash_table_iter_init(&runs, idle_gpus->runs);
    for (void *data; g_hash_table_iter_next(&runs, NULL, &data);) {
        struct watched_run *run = data;
        struct job_view view;
        if (!run->cards || !view_of(idle_gpus, run, &view))
            continue;
        for (guint i = 0; run->cards[i]; i++) {
            bool is_idle =
                !view.run->suspended_at_s && g_hash_table_lookup(reading->is_idle, run->cards[i]);
            run->idle_since_s[i] = is_idle ? MIN(run->idle_since_s[i], now_s) : TIME_NEVER;
        }
        g_autofree char *sentence = sentence_on(run, &view, now_s);
        bool is_news = sentence && !run->was_told;
        run->was_told = sentence != NULL;
        if (is_news)
            tell_owner(idle_gpus, run->id, sentence);
    }
}

void idle_gpus_poll(struct idle_gpus *idle_gpus)
{
    if (idle_gpus_due_s(idle_gpus) > idle_gpus->scheduler->now_s)
        return;
    struct reading *reading = idle_gpus->task ? background_task_take(idle_gpus->task) : NULL;
    if (!reading) {
        begin_reading(idle_gpus);
        return;
    }
    take_reading(idle_gpus, reading);
    reading_free(reading);
}

void idle_gpus_describe(const struct idle_gpus *idle_gpus, struct run_id run, json_t *job)
{
    const struct watched_run *watched = g_hash_table_lookup(idle_gpus->runs, &run.job_id);
    int64_t since_s = 0;
    g_autofree char *cards = watched && watched->was_told && watched->id.number == run.number
                                 ? long_idle_cards(watched, idle_gpus->scheduler->now_s, &since_s)
                                 : NULL;
    if (!cards)
        return;
    json_put_text(job, "idle_gpus", cards);
    json_put_count(job, "idle_gpus_since", since_s);
}

char *idle_gpus_of_user(const struct idle_gpus *idle_gpus, const char *user)
{
    GHashTableIter runs;
    g_hash_table_iter_init(&runs, idle_gpus->runs);
    for (void *data; g_hash_table_iter_next(&runs, NULL, &data);) {
        const struct watched_run *run = data;
        struct job_view view;
        if (run->was_told && view_of(idle_gpus, run, &view) && g_str_equal(view.request.user, user))
            return sentence_on(run, &view, idle_gpus->scheduler->now_s);
    }
    return NULL;
}
