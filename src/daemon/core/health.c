#include "daemon/core/health.h"

#include "daemon/core/timekeeper.h"
#include "daemon/journal/journal.h"

#include <sys/statvfs.h>
#include <unistd.h>

/* With less, the next job may not fit, though no write has failed yet. */
#define LEAST_FREE_BYTES (UINT64_C(256) * 1024)
#define TOLERABLE_CLOCK_ERROR_S MINUTE_S

static void G_GNUC_PRINTF(2, 3) add(json_t *problems, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(problems, json_text(sentence));
}

static void check_disk(json_t *problems, const char *state_dir)
{
    struct statvfs disk;
    if (statvfs(state_dir, &disk) != 0)
        return;
    /* Some file systems count no blocks or no files. */
    uint64_t free_bytes = (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
    if (disk.f_flag & ST_RDONLY)
        add(problems, "the disk of %s is read-only", state_dir);
    else if ((disk.f_blocks && free_bytes < LEAST_FREE_BYTES) || (disk.f_files && !disk.f_ffree))
        add(problems, "the disk of %s is full", state_dir);
}

json_t *health_problems(const struct scheduler *scheduler)
{
    json_t *problems = json_array();
    if (scheduler->write_failure)
        add(problems, "it cannot write %s", scheduler->write_failure);
    if (store_has_shown_damage(scheduler->store))
        add(problems, "the database is damaged; stop the scheduler, and restore a backup");
    check_disk(problems, scheduler->state_dir);
    if (driver_problem(scheduler->driver))
        add(problems, "%s", driver_problem(scheduler->driver));
    if (MAX(clock_lag_s(&scheduler->clock), clock_lead_s(&scheduler->clock)) >
        TOLERABLE_CLOCK_ERROR_S) {
        g_autofree char *difference = timekeeper_describe(scheduler);
        add(problems, "%s", difference);
    }
    if (journal_has_failed(scheduler->journal))
        add(problems, "the file of --record could not be written; a restart goes on with it");
    for (guint i = 0; i < scheduler->lost_settings->len; i++)
        add(problems, "%s", (const char *)scheduler->lost_settings->pdata[i]);
    return problems;
}
