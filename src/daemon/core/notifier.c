#include "daemon/core/notifier.h"

#include "daemon/core/decisions.h"
#include "daemon/core/job_json.h"
#include "os/hook.h"
#include "os/log.h"
#include "store/notices.h"

#include <string.h>

#define MAIL_EVENT "mail"
#define MOST_CALLS_AT_ONCE 4
#define MOST_CALLS_A_SECOND 200
/* Each wait is four times the last, which comes to 30 hours in all. */
#define FIRST_RETRY_S 5
#define MOST_RETRIES 8

struct queue {
    struct notifier *notifier;
    char *name;
    int64_t done;        /* the number of the last notice that it is finished with */
    int64_t removed;     /* and of the last that has gone from the store */
    int64_t due_s;       /* before which it has nothing to deliver; TIME_NEVER if it is empty */
    struct notice *call; /* under way */
};

struct notifier {
    struct scheduler *scheduler;
    struct hook *hook;
    char *command; /* either of these may be NULL */
    char *sendmail;
    GHashTable *queues; /* by name */
    GQueue turns;       /* the same, the next first */
    GPtrArray *failed;  /* struct notice, to be stored again */
    char *failure;
    int32_t calls_under_way;
    int64_t second_s; /* in which so many calls were made: */
    int32_t calls_in_second;
    int64_t due_s;
    /* Until then the store may show a commit of the last scheduler that never reached the disk. */
    bool has_seen_commit;
};

static void queue_free(void *data)
{
    struct queue *queue = data;
    notice_free(queue->call);
    g_free(queue->name);
    g_free(queue);
}

static void wake_queue(struct notifier *notifier, const char *name)
{
    struct queue *queue = g_hash_table_lookup(notifier->queues, name);
    if (!queue) {
        queue = g_memdup2(&(struct queue){notifier, g_strdup(name)}, sizeof *queue);
        g_hash_table_insert(notifier->queues, queue->name, queue);
        g_queue_push_tail(&notifier->turns, queue);
    }
    queue->due_s = 0;
}

static void need_round(struct notifier *notifier, int64_t due_s)
{
    notifier->due_s = MIN(notifier->due_s, due_s);
}

/* A notice that failed goes to the queue of those that have failed as often. So it holds up none of
 * its user's, and each queue stays in the order in which its notices fall due. */
static void retry_later(struct notifier *notifier, struct notice *notice, const char *cause)
{
    bool gives_up = notice->failures == MOST_RETRIES;
    if (gives_up || g_strcmp0(notifier->failure, cause) != 0)
        log_line("the notification command failed: %s; notice %s (%s) is %s", cause, notice->id,
                 notice->event, gives_up ? "given up" : "kept for another try");
    if (gives_up) {
        notice_free(notice);
        return;
    }
    notice->due_s = notifier->scheduler->now_s + ((int64_t)FIRST_RETRY_S << 2 * notice->failures);
    g_free(notice->queue);
    notice->queue = g_strdup_printf("retry %d", ++notice->failures);
    g_ptr_array_add(notifier->failed, notice);
}

static void finish_call(struct queue *queue, const char *cause)
{
    struct notifier *notifier = queue->notifier;
    struct notice *notice = g_steal_pointer(&queue->call);
    queue->done = notice->number;
    notifier->calls_under_way--;
    need_round(notifier, notifier->scheduler->now_s + 1);
    if (cause)
        retry_later(notifier, notice, cause);
    else
        notice_free(notice);
    g_free(notifier->failure);
    notifier->failure = g_strdup(cause);
}

static void on_call_ended(void *tag, const char *cause)
{
    struct queue *queue = tag;
    finish_call(queue, cause);
    notifier_deliver(queue->notifier);
}

/* The line of shell that sends the message on its input; NULL if this machine has no sendmail. */
static char *find_sendmail(void)
{
    g_autofree char *program = g_find_program_in_path("sendmail");
    if (!program)
        program = g_find_program_in_path("/usr/sbin/sendmail");
    g_autofree char *quoted = program ? g_shell_quote(program) : NULL;
    return quoted ? g_strconcat("exec ", quoted, " -t -i", NULL) : NULL;
}

struct notifier *notifier_new(struct scheduler *scheduler, struct event_base *loop,
                              const char *command)
{
    char *sendmail = scheduler->driver->ops->is_external ? NULL : find_sendmail();
    command = command && *command ? command : NULL;
    if (!command && !sendmail)
        return NULL;
    struct notifier *notifier = g_new(struct notifier, 1);
    *notifier = (struct notifier){
        .scheduler = scheduler,
        .hook = hook_new(loop, on_call_ended),
        .command = g_strdup(command),
        .sendmail = sendmail,
        .queues = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, queue_free),
        .failed = g_ptr_array_new_with_free_func((GDestroyNotify)notice_free),
        .due_s = TIME_NEVER,
    };
    g_autoptr(Rows) names = notice_store_queues(scheduler->store);
    while (rows_next(names))
        wake_queue(notifier, rows_text(names, 0));
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    if (!notifier)
        return;
    hook_free(notifier->hook);
    g_queue_clear(&notifier->turns);
    g_hash_table_unref(notifier->queues);
    g_ptr_array_unref(notifier->failed);
    g_free(notifier->command);
    g_free(notifier->sendmail);
    g_free(notifier->failure);
    g_free(notifier);
}

void notifier_move_back(struct notifier *notifier, int64_t by_s)
{
    if (!notifier)
        return;
    for (GList *turn = notifier->turns.head; turn; turn = turn->next)
        ((struct queue *)turn->data)->due_s = 0;
    for (guint i = 0; i < notifier->failed->len; i++)
        ((struct notice *)notifier->failed->pdata[i])->due_s -= by_s;
    need_round(notifier, 0);
}

static void store_notice(struct notifier *notifier, const struct notice *notice)
{
    notice_store_add(notifier->scheduler->store, notice);
    wake_queue(notifier, notice->queue);
}

/* `kind` and `name` say whose it is. `facts` may be NULL. */
static void add_notice(struct notifier *notifier, const char *event, const char *kind,
                       const char *name, struct run_id run, const json_t *facts)
{
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *queue = g_strconcat(kind, " ", name, NULL);
    g_autofree char *text = facts ? json_to_text(facts) : NULL;
    store_notice(notifier, &(struct notice){0, id, queue, (char *)event, run, text});
}

void notifier_low_balance(struct notifier *notifier, const char *account, struct funds funds)
{
    if (!notifier || !notifier->command)
        return;
    g_autoptr(Json) facts =
        json_pack("{so sf sf}", "account", json_text(account), "balance",
                  units_to_number(funds.balance), "available", units_to_number(funds.available));
    add_notice(notifier, "low_balance", "account", account, (struct run_id){0}, facts);
}

void notifier_idle_gpus(struct notifier *notifier, const char *user, const json_t *job)
{
    if (notifier && notifier->command)
        add_notice(notifier, "idle_gpu", "user", user, (struct run_id){0}, job);
}

bool notifier_can_mail(const struct notifier *notifier)
{
    return notifier && notifier->sendmail;
}

void notifier_mail(struct notifier *notifier, const char *user, const char *message)
{
    g_autoptr(Json) facts = json_pack("{so}", "message", json_text(message));
    add_notice(notifier, MAIL_EVENT, "mail", user, (struct run_id){0}, facts);
}

static void add_notice_of(struct notifier *notifier, struct effect *effect)
{
    struct scheduler *scheduler = notifier->scheduler;
    if (effect->has_notice)
        return;
    effect->has_notice = true;
    bool starts = effect->kind == EFFECT_SEEN_RUNNING ||
                  (effect->kind == EFFECT_LAUNCH && !scheduler->driver->ops->is_external);
    g_autoptr(StoredJob) job = starts || effect->kind == EFFECT_JOB_END
                                   ? job_store_get(scheduler->store, effect->run.job_id)
                                   : NULL;
    if (!job)
        return;
    g_autoptr(Json) facts = starts ? job_json(scheduler, job, true) : NULL;
    add_notice(notifier, starts ? "start" : "end", "user", job->user, effect->run, facts);
}

void notifier_keep_end(struct notifier *notifier, const struct stored_job *job)
{
    if (!notifier || !notifier->command)
        return;
    const GArray *effects = notifier->scheduler->effects;
    for (guint i = 0; i < effects->len; i++)
        if (g_array_index(effects, struct effect, i).run.job_id == job->id)
            add_notice_of(notifier, &g_array_index(effects, struct effect, i));
    g_autoptr(Json) facts = job_json(notifier->scheduler, job, true);
    g_autofree char *text = json_to_text(facts);
    notice_store_fill_end(notifier->scheduler->store, job->id, text);
}

void notifier_flush(struct notifier *notifier)
{
    if (!notifier)
        return;
    const GArray *effects = notifier->scheduler->effects;
    for (guint i = 0; notifier->command && i < effects->len; i++)
        add_notice_of(notifier, &g_array_index(effects, struct effect, i));
    for (guint i = 0; i < notifier->failed->len; i++)
        store_notice(notifier, notifier->failed->pdata[i]);
    for (const GList *link = notifier->turns.head; link; link = link->next) {
        const struct queue *queue = link->data;
        if (queue->done > queue->removed)
            notice_store_remove_through(notifier->scheduler->store, queue->name, queue->done);
    }
}

void notifier_committed(struct notifier *notifier)
{
    if (!notifier)
        return;
    notifier->has_seen_commit = true;
    g_ptr_array_set_size(notifier->failed, 0);
    notifier->due_s = TIME_NEVER;
    for (guint left = notifier->turns.length; left > 0; left--) {
        struct queue *queue = g_queue_pop_head(&notifier->turns);
        queue->removed = queue->done;
        if (queue->due_s == TIME_NEVER)
            g_hash_table_remove(notifier->queues, queue->name);
        else
            g_queue_push_tail(&notifier->turns, queue);
    }
}

/* Users may choose an account's name, so only what no shell could misread becomes a variable. */
static bool is_plain_word(const char *text)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.@+";
    return text[strspn(text, plain)] == '\0';
}

static GStrv variables_of(const struct notifier *notifier, const json_t *facts)
{
    static const char *const exported[][2] = {
        {"METE_EVENT", "event"},     {"METE_JOB_ID", "id"},
        {"METE_JOB_STATE", "state"}, {"METE_EXIT_CODE", "exit_code"},
        {"METE_USER", "user"},       {"METE_ACCOUNT", "account"},
        {"METE_BALANCE", "balance"}, {"METE_NOTICE_ID", "notice_id"},
    };
    GStrv variables = g_environ_setenv(NULL, "METE_STATE", notifier->scheduler->state_dir, true);
    for (size_t i = 0; i < G_N_ELEMENTS(exported); i++) {
        const json_t *fact = json_object_get(facts, exported[i][1]);
        g_autofree char *value =
            json_is_number(fact) ? json_to_text(fact) : g_strdup(json_string_value(fact));
        if (value && is_plain_word(value))
            variables = g_environ_setenv(variables, exported[i][0], value, true);
    }
    return variables;
}

static json_t *facts_of(struct scheduler *scheduler, const struct notice *notice)
{
    g_autoptr(StoredJob) job =
        notice->facts ? NULL : job_store_get(scheduler->store, notice->run.job_id);
    json_t *facts = job ? job_json(scheduler, job, true) : json_loads(notice->facts, 0, NULL);
    facts = facts ? facts : json_object();
    json_put_text(facts, "event", notice->event);
    json_put_text(facts, "notice_id", notice->id);
    return facts;
}

static void start_call(struct queue *queue, struct notice *notice, const json_t *facts)
{
    struct notifier *notifier = queue->notifier;
    g_auto(GStrv) variables = variables_of(notifier, facts);
    g_autofree char *text = json_to_text(facts);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    g_autoptr(GError) error = NULL;
    bool is_mail = strcmp(notice->event, MAIL_EVENT) == 0;
    const char *command = is_mail ? notifier->sendmail : notifier->command;
    const char *input = is_mail ? json_text_at(facts, "message") : line;
    if (!notice->facts) /* for another try, by when the job may have been requeued */
        notice->facts = g_strdup(text);
    queue->call = notice;
    notifier->calls_under_way++;
    notifier->calls_in_second++;
    if (!command || !input)
        finish_call(queue, "there is no longer a command for it");
    else if (!hook_run(notifier->hook, command, (const char *const *)variables, input, queue,
                       &error))
        finish_call(queue, error->message);
}

static void take_turn(struct queue *queue)
{
    struct scheduler *scheduler = queue->notifier->scheduler;
    g_autoptr(Notice) notice = notice_store_next(scheduler->store, queue->name, queue->done);
    int64_t due_s = notice ? notice->due_s : TIME_NEVER;
    /* The notice of a launch that failed goes when its run does. */
    if (notice && !driver_has_launched(scheduler->driver, notice->run))
        due_s = scheduler->now_s + 1;
    g_autoptr(Json) facts =
        notice && due_s <= scheduler->now_s ? facts_of(scheduler, notice) : NULL;
    if (!store_check(scheduler->store, NULL))
        queue->due_s = scheduler->now_s + 1;
    else if (facts)
        start_call(queue, g_steal_pointer(&notice), facts);
    else
        queue->due_s = due_s;
}

void notifier_deliver(struct notifier *notifier)
{
    if (!notifier || !notifier->has_seen_commit || notifier->scheduler->is_stopping)
        return;
    int64_t now_s = notifier->scheduler->now_s;
    if (notifier->second_s != now_s)
        notifier->calls_in_second = 0;
    notifier->second_s = now_s;
    /* With every call in use, the end of one brings it back here. */
    for (guint left = notifier->turns.length;
         left > 0 && notifier->calls_under_way < MOST_CALLS_AT_ONCE; left--) {
        if (notifier->calls_in_second >= MOST_CALLS_A_SECOND) {
            need_round(notifier, now_s + 1);
            return;
        }
        struct queue *queue = g_queue_pop_head(&notifier->turns);
        g_queue_push_tail(&notifier->turns, queue);
        if (!queue->call && queue->due_s <= now_s)
            take_turn(queue);
        if (!queue->call)
            need_round(notifier, MAX(queue->due_s, now_s + 1));
    }
}

int64_t notifier_next_due_s(const struct notifier *notifier)
{
    return notifier ? notifier->due_s : TIME_NEVER;
}

const char *notifier_failure(const struct notifier *notifier)
{
    return notifier ? notifier->failure : NULL;
}
