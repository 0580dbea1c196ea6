/* Requests, one a line, to a real scheduler with its store. Nothing that it decides is carried out,
 * so no job runs, and its transaction is undone after each input. */
#include "bank/state.h"
#include "daemon/api/api.h"
#include "daemon/core/decisions.h"
#include "daemon/core/restore.h"
#include "daemon/serve.h"
#include "fuzz/support/input.h"
#include "protocol/protocol.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static const char policy[] =
    "extends: fair\n"
    "nodes: [{names: 'n[1-2]', cores: 4, memory: 8G, gpus: 1, features: [fast]}]\n"
    "licenses: {solver: 2}\n"
    "accounts: {lab: {users: '*', opening_balance: 100}, pool: {opening_balance: 1000}}\n"
    "partitions: {main: {}, paid: {payment: prepaid, preempts: [main]}}\n"
    "billing: {products: {pack: {units: 10, from: pool}}}\n"
    "limits: [{per: user, queued_jobs: 50}]\n";

static struct {
    char *folder;
    struct event_base *loop;
    struct scheduler *scheduler;
} rig;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *file,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

static void take_down(void)
{
    scheduler_close(rig.scheduler);
    event_base_free(rig.loop);
    nftw(rig.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void set_up(void)
{
    g_autoptr(GError) error = NULL;
    rig.folder = g_dir_make_tmp("mete-fuzz-XXXXXX", &error);
    rig.loop = event_base_new();
    g_autofree char *path = g_build_filename(rig.folder, "policy.yaml", NULL);
    g_file_set_contents(path, policy, -1, &error);
    rig.scheduler = scheduler_open(
        rig.loop, serve_drivers,
        &(struct scheduler_options){.state_dir = rig.folder, .policy = path}, &error);
    g_assert_no_error(error);
    atexit(take_down);
}

static void serve(struct scheduler *scheduler, const char *line)
{
    g_autoptr(Json) message = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    const char *name = protocol_request_name(message, NULL);
    if (!name)
        return;
    struct caller caller = api_caller(scheduler, geteuid(), getegid());
    struct reply reply = api_call(scheduler, &caller, name, json_object_get(message, "arguments"));
    reply_release(&reply);
    scheduler->now_s++;
    decide(scheduler, (struct event){EVENT_TICK}, NULL);
    decisions_flush(scheduler);
    g_array_set_size(scheduler->effects, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (!rig.scheduler)
        set_up();
    struct scheduler *scheduler = rig.scheduler;
    int64_t began_s = scheduler->now_s;
    g_autoptr(GError) error = NULL;
    store_begin(scheduler->store);
    store_script(scheduler->store, "SAVEPOINT input");
    for (char **line = lines; *line; line++)
        if (!strstr(*line, "\"reload\"") || !input_leads_outside(*line))
            serve(scheduler, *line);

    /* No request may leave a store that cannot be written, or that a restart cannot read. */
    restore_engine(scheduler, &error);
    g_assert_no_error(error);
    store_script(scheduler->store, "ROLLBACK TO input");
    store_commit(scheduler->store, &error);
    g_assert_no_error(error);
    scheduler->now_s = began_s;
    restore_engine(scheduler, &error);
    g_assert_no_error(error);
    bank_end_restore(scheduler->bank);
    return 0;
}
