#include "base/text.h"
#include "cli/job_client.h"
#include "cli/job_output.h"
#include "cli/output.h"
#include "os/spawn.h"
#include "protocol/state_dir.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

extern const struct command command_logs;

#define FOLLOW_PAUSE_US 100000
#define CHUNK_BYTES 65536

struct viewing {
    const char *state;
    const char *stream; /* `output` or `error` */
    bool follows;
    bool has_headings;
};

/* Another user's output must not drive our terminal. Returns how many bytes were dealt with. */
static off_t print_chunk(const char *chunk, size_t size, uid_t job_uid)
{
    if (job_uid == geteuid() || !isatty(STDOUT_FILENO))
        return (off_t)fwrite(chunk, 1, size, stdout);
    /* A character of two bytes is left whole for the next chunk. */
    size -= size > 1 && chunk[size - 1] == '\xc2';
    g_autoptr(GString) harmless = g_string_new(NULL);
    text_append_harmless(harmless, chunk, size);
    fwrite(harmless->str, 1, harmless->len, stdout);
    return (off_t)size;
}

/* Prints the file from *offset on. It is opened anew each time, as a requeued job starts it again.
 */
static bool print_rest(const char *path, const json_t *job, off_t *offset, GError **error)
{
    uid_t job_uid = (uid_t)json_integer_at(job, "uid");
    struct stat status;
    g_autoptr(GError) problem = NULL;
    g_auto(Descriptor) file = job_output_open(path, job_uid, &status, &problem);
    if (file < 0)
        return (errno == ENOENT && !json_flag_at(job, "has_ended")) ||
               failure(error, "%s", problem->message);
    if (status.st_size < *offset)
        *offset = 0;
    char chunk[CHUNK_BYTES];
    ssize_t size = 0;
    while (!ferror(stdout) && (size = pread(file, chunk, sizeof chunk, *offset)) > 0)
        *offset += print_chunk(chunk, (size_t)size, job_uid);
    int cause = errno;
    fflush(stdout);
    return size >= 0 || failure(error, "cannot read %s: %s", path, g_strerror(cause));
}

static bool print_new_output(const struct viewing *viewing, const json_t *job, off_t *offset,
                             GError **error)
{
    const char *label = json_text_at(job, "label");
    const char *escaped = json_text_at(job, viewing->stream);
    bool has_ended = json_flag_at(job, "has_ended");
    if (!escaped)
        return failure(error, "job %s is interactive, so it has no output file", label);
    if (!json_flag_at(job, "has_run") && has_ended)
        return failure(error, "job %s never ran; `mete show %s` says why", label, label);
    if (!json_flag_at(job, "has_run"))
        return viewing->follows ||
               failure(error, "job %s has not started; `mete logs -f %s` waits for it", label,
                       label);
    g_autofree char *path = g_strcompress(escaped);
    bool printed = print_rest(path, job, offset, error);
    if (has_ended && json_text_at(job, "detail"))
        command_warn("job %s: %s", label, json_text_at(job, "detail"));
    return printed;
}

static bool print_output(const struct viewing *viewing, const char *id, json_t *first_answer,
                         GError **error)
{
    g_autoptr(Json) job = json_incref(first_answer);
    if (viewing->has_headings)
        print_line("==> %s <==", json_text_at(job, "label"));
    off_t offset = 0;
    while (print_new_output(viewing, job, &offset, error)) {
        if (!viewing->follows || json_flag_at(job, "has_ended") || ferror(stdout))
            return true;
        g_usleep(FOLLOW_PAUSE_US);
        /* The job writes on while the scheduler is away. */
        json_t *newer = client_call(viewing->state, "files", job_argument(id), NULL);
        if (newer) {
            json_decref(job);
            job = newer;
        }
    }
    return false;
}

static int view(struct viewing viewing, const char *id)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) job = (viewing.follows ? client_call_patiently : client_call)(
        viewing.state, "files", job_argument(id), &error);
    const json_t *tasks = json_object_get(job, "tasks");
    if (!tasks)
        return job && print_output(&viewing, id, job, &error) ? 0 : command_report(error);
    viewing.has_headings = true;
    int status = 0;
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        g_autofree char *task = json_to_text(json_array_get(tasks, i));
        status |= view(viewing, task);
    }
    return status;
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    gboolean follows = false;
    gboolean errors = false;
    const GOptionEntry entries[] = {
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &follows, "Go on until the job has ended", NULL},
        {"stderr", 'e', 0, G_OPTION_ARG_NONE, &errors, "Print the file of its errors instead",
         NULL},
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_logs, entries, &argc, &argv, &error) ||
        !require_ids(&command_logs, argc, &error))
        return command_report(error);
    g_autofree char *state_dir = state_dir_find(state);
    jobs_allow_for_slurm(state_dir, (const char *const *)argv + 1);
    struct viewing viewing = {state_dir, errors ? "error" : "output", follows, argc > 2};
    int status = 0;
    for (int i = 1; i < argc; i++) {
        int own_status = view(viewing, argv[i]);
        status = MAX(status, own_status);
    }
    return status;
}

const struct command command_logs = {
    .name = "logs",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Print what jobs have written",
    .example = "mete logs 15\nmete logs -f 16_3",
    .run = run,
};
