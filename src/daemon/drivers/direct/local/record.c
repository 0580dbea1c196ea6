#include "daemon/drivers/direct/local/record.h"

#include "base/text.h"
#include "formats/json_wire.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STATUS_BYTES 2048

/* The scheduler and the shepherd share one open file, so nothing goes by its offset. */
static bool write_at(int file, const char *bytes, size_t length, off_t offset)
{
    errno = ENOSPC; /* the cause of a short write */
    return pwrite(file, bytes, length, offset) == (ssize_t)length;
}

bool record_write_status(int file, const struct run_status *status)
{
    const struct run_end *end = &status->end;
    g_autoptr(Json) json = json_pack(
        "{sI si si si sI sb ss si si sI sI sf so sI sf si}", "job", (json_int_t)status->run.job_id,
        "run", status->run.number, "stage", status->stage, "pid", status->first.pid, "start_ticks",
        (json_int_t)status->first.start_ticks, "interrupted", status->interrupted, "outcome",
        job_state_name(end->outcome), "exit_code", end->exit_code, "signal", end->signal, "end_s",
        (json_int_t)end->end_s, "peak_memory_kib", (json_int_t)end->peak_memory_kib, "cpu_s",
        end->cpu_s, "detail", json_text(end->detail), "run_ms", (json_int_t)end->run_ms,
        "system_cpu_s", end->system_cpu_s, "shepherd", status->shepherd);
    char block[STATUS_BYTES];
    memset(block, ' ', sizeof block);
    g_autofree char *text = json_to_text(json);
    memcpy(block, text, strnlen(text, sizeof block));
    return write_at(file, block, sizeof block, 0);
}

/* A file that is used again mostly has the length already. */
static bool cut_to(int file, off_t length)
{
    return lseek(file, 0, SEEK_END) == length || ftruncate(file, length) == 0;
}

bool record_create(int file, struct run_id id, const struct run_plan *plan)
{
    g_autoptr(Json) json = json_pack(
        "{ss ss so sI sI ss ss ss* ss* sb sI sI sI si sI sb sb si sI ss* ss* sI ss*}", "mark",
        plan->mark, "boot_id", plan->boot_id, "user", json_text(plan->user), "uid",
        (json_int_t)plan->uid, "gid", (json_int_t)plan->gid, "cpus", plan->grant.cpus, "gpus",
        plan->grant.gpus, "memory_cgroup", plan->cgroup.memory, "cpuset_cgroup",
        plan->cgroup.cpuset, "unified", plan->cgroup.unified, "memory_mib",
        (json_int_t)plan->memory_mib, "open_files", (json_int_t)plan->open_files, "time_limit_s",
        (json_int_t)plan->time_limit_s, "warning_signal", plan->warning.signal, "warning_before_s",
        (json_int_t)plan->warning.before_s, "warning_shell_only", plan->warning.shell_only,
        "has_script", plan->has_script, "client_pid", plan->client.pid, "client_start_ticks",
        (json_int_t)plan->client.start_ticks, "devices_cgroup", plan->cgroup.devices,
        "barred_devices", plan->barred_devices, "grace_s", (json_int_t)plan->grace_s, "berths",
        plan->grant.berths);
    if (json)
        json_object_set_new(json, "asks_for_memory", json_boolean(plan->asks_for_memory));
    g_autofree char *text = json ? json_to_text(json) : NULL;
    errno = EINVAL;
    return text && record_write_status(file, &(struct run_status){id, STAGE_PLANNED}) &&
           write_at(file, text, strlen(text), STATUS_BYTES) &&
           cut_to(file, (off_t)(STATUS_BYTES + strlen(text)));
}

static char *copy_at(const json_t *object, const char *key)
{
    return g_strdup(json_text_at(object, key));
}

static bool read_status(const json_t *json, struct run_status *status)
{
    const char *outcome = json_text_at(json, "outcome");
    const char *detail = json_text_at(json, "detail");
    *status = (struct run_status){
        .run = {json_integer_at(json, "job"), (int32_t)json_integer_at(json, "run")},
        .stage = (enum run_stage)json_integer_at(json, "stage"),
        .shepherd = (pid_t)json_integer_at(json, "shepherd"),
        .first.pid = (pid_t)json_integer_at(json, "pid"),
        .first.start_ticks = json_integer_at(json, "start_ticks"),
        .interrupted = json_flag_at(json, "interrupted"),
        .end.exit_code = (int32_t)json_integer_at(json, "exit_code"),
        .end.signal = (int32_t)json_integer_at(json, "signal"),
        .end.end_s = json_integer_at(json, "end_s"),
        .end.run_ms = json_integer_at(json, "run_ms"),
        .end.peak_memory_kib = json_integer_at(json, "peak_memory_kib"),
        .end.cpu_s = json_number_at(json, "cpu_s"),
        .end.system_cpu_s = json_number_at(json, "system_cpu_s"),
    };
    g_strlcpy(status->end.detail, detail ? detail : "", sizeof status->end.detail);
    return outcome && job_state_parse(outcome, &status->end.outcome);
}

static bool read_plan(const json_t *json, struct run_plan *plan)
{
    *plan = (struct run_plan){
        .mark = copy_at(json, "mark"),
        .boot_id = copy_at(json, "boot_id"),
        .user = copy_at(json, "user"),
        .uid = (uid_t)json_integer_at(json, "uid"),
        .gid = (gid_t)json_integer_at(json, "gid"),
        .grant = {copy_at(json, "cpus"), copy_at(json, "gpus"), copy_at(json, "berths")},
        .cgroup = {copy_at(json, "memory_cgroup"), copy_at(json, "cpuset_cgroup"),
                   json_flag_at(json, "unified"), copy_at(json, "devices_cgroup")},
        .barred_devices = copy_at(json, "barred_devices"),
        .grace_s = json_integer_at(json, "grace_s"),
        .memory_mib = json_integer_at(json, "memory_mib"),
        .open_files = json_integer_at(json, "open_files"),
        .time_limit_s = json_integer_at(json, "time_limit_s"),
        .warning = {(int32_t)json_integer_at(json, "warning_signal"),
                    json_integer_at(json, "warning_before_s"),
                    json_flag_at(json, "warning_shell_only")},
        .asks_for_memory = json_flag_at(json, "asks_for_memory"),
        .has_script = json_flag_at(json, "has_script"),
        .client.pid = (pid_t)json_integer_at(json, "client_pid"),
        .client.start_ticks = json_integer_at(json, "client_start_ticks"),
    };
    return plan->mark && plan->boot_id && plan->user && plan->grant.cpus && plan->grant.gpus;
}

bool record_read(int file, struct run_plan *plan, struct run_status *status)
{
    if (plan)
        *plan = (struct run_plan){0};
    *status = (struct run_status){0};
    off_t length = lseek(file, 0, SEEK_END);
    g_autofree char *text = length > STATUS_BYTES ? g_malloc(length) : NULL;
    if (!text || pread(file, text, length, 0) != length)
        return false;
    g_autoptr(Json) status_json = json_parse(text, STATUS_BYTES);
    g_autoptr(Json) plan_json =
        plan ? json_parse(text + STATUS_BYTES, length - STATUS_BYTES) : NULL;
    return (!plan || read_plan(plan_json, plan)) && read_status(status_json, status);
}

void run_plan_release(struct run_plan *plan)
{
    g_free(plan->mark);
    g_free(plan->boot_id);
    g_free(plan->user);
    g_free(plan->barred_devices);
    grant_release(&plan->grant);
    cgroup_release(&plan->cgroup);
    *plan = (struct run_plan){0};
}

void run_status_fail(struct run_status *status, enum job_state outcome, const char *detail)
{
    struct run_end *end = &status->end;
    status->stage = STAGE_ENDED;
    end->outcome = outcome;
    end->exit_code = MAX(end->exit_code, 1);
    end->end_s = MAX(end->end_s, time(NULL));

    g_autofree char *printable = text_printable(detail);
    const char *valid_end = NULL;
    g_utf8_validate(printable, (gssize)strnlen(printable, sizeof end->detail - 1), &valid_end);
    g_strlcpy(end->detail, printable, valid_end - printable + 1);
}
