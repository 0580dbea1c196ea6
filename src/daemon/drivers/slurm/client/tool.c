#include "daemon/drivers/slurm/client/tool.h"

#include "model/error_code.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_MAX_MIB 512
#define COMPLAINT_SHOWN_MAX 300
#define MOST_TRIES 200

struct child {
    const char *name;
    pid_t pid;
    int timeout_ms;
    gint64 deadline_us;
};

void slurm_answer_clear(struct slurm_answer *answer)
{
    g_clear_pointer(&answer->output, g_free);
    g_clear_pointer(&answer->complaint, g_free);
}

/* A link to this program, or to another copy of it. */
static bool is_mete_itself(const char *path, const struct stat *file)
{
    struct stat own;
    if (stat("/proc/self/exe", &own) == 0 && own.st_dev == file->st_dev &&
        own.st_ino == file->st_ino)
        return true;
    g_autofree char *target = realpath(path, NULL);
    return target && g_str_has_prefix(strrchr(target, '/'), "/mete");
}

char *slurm_tool_find(const char *name, GError **error)
{
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : strchr(SPAWN_PATH, '=') + 1, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *program = g_build_filename(*folder, name, NULL);
        struct stat file;
        if (**folder && stat(program, &file) == 0 && S_ISREG(file.st_mode) &&
            access(program, X_OK) == 0 && !is_mete_itself(program, &file))
            return g_steal_pointer(&program);
    }
    (void)failure(error, "Slurm's `%s` is not on PATH; add the folder of Slurm's commands", name);
    return NULL;
}

static bool changes_a_command(const char *assignment)
{
    static const char *const prefixes[] = {
        "SACCT",       "SBATCH_",     "SCANCEL_",      "SCONTROL_",      "SINFO_",
        "SPRIO_",      "SQUEUE_",     "SSHARE",        "SLURM_CLUSTERS", "SLURM_JOB",
        "SLURM_DEBUG", "SLURM_TIME_", "SLURM_BITSTR_", "SLURM_JSON",     "SLURM_YAML",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(assignment, prefixes[i]))
            return true;
    return false;
}

static GStrv scrubbed_environment(const char *extra)
{
    g_auto(GStrv) own = g_get_environ();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **assignment = own; *assignment; assignment++)
        if (!changes_a_command(*assignment))
            g_strv_builder_add(kept, *assignment);
    g_strv_builder_add(kept, "SLURM_TIME_FORMAT=%s");
    g_strv_builder_add(kept, "SLURM_BITSTR_LEN=0");
    if (extra)
        g_strv_builder_add(kept, extra);
    return g_strv_builder_end(kept);
}

/* `streams` become its standard output and error. */
static pid_t start(const char *const *arguments, const char *input, const char *assignment,
                   int streams[2][2], GError **error)
{
    g_autofree char *program = slurm_tool_find(arguments[0], error);
    g_auto(Descriptor) given = program ? memory_file_new(input ? input : "", error) : -1;
    if (given < 0)
        return -1;
    if (pipe2(streams[0], O_CLOEXEC) != 0 || pipe2(streams[1], O_CLOEXEC) != 0) {
        (void)failure(error, "cannot run %s: %s", arguments[0], g_strerror(errno));
        return -1;
    }
    g_auto(GStrv) environment = scrubbed_environment(assignment);
    return spawn_helper(program, arguments, (const char *const *)environment,
                        (int[]){given, streams[0][1], streams[1][1]}, 3, error);
}

static bool has_time_left(const struct child *child, GError **error)
{
    return g_get_monotonic_time() < child->deadline_us ||
           failure_as(error, CODE_UNREACHABLE, NULL, "%s gave no answer within %g s", child->name,
                      child->timeout_ms / 1e3);
}

static void read_some(struct pollfd *stream, GString *text)
{
    char block[1 << 16];
    ssize_t count = read(stream->fd, block, sizeof block);
    if (count > 0)
        g_string_append_len(text, block, count);
    else if (count == 0 || errno != EINTR)
        stream->fd = -1;
}

static bool read_to_end(const struct child *child, int streams[2][2], GString *texts[2],
                        GError **error)
{
    struct pollfd open[] = {{streams[0][0], POLLIN}, {streams[1][0], POLLIN}};
    while (open[0].fd >= 0 || open[1].fd >= 0) {
        if (!has_time_left(child, error))
            return false;
        if (texts[0]->len + texts[1]->len > (size_t)OUTPUT_MAX_MIB << 20)
            return failure(error, "%s printed over %d MiB", child->name, OUTPUT_MAX_MIB);
        gint64 left_ms = (child->deadline_us - g_get_monotonic_time()) / 1000;
        if (poll(open, 2, (int)MAX(left_ms, 1)) <= 0)
            continue;
        for (int i = 0; i < 2; i++)
            if (open[i].revents)
                read_some(&open[i], texts[i]);
    }
    return true;
}

/* Its streams have closed, so it is nearly always at its end already. */
static bool await_exit(const struct child *child, int *status, GError **error)
{
    for (gulong pause_us = 50; waitpid(child->pid, status, WNOHANG) == 0; pause_us *= 2) {
        if (!has_time_left(child, error))
            return false;
        pause_us = MIN(pause_us, 20000);
        g_usleep(pause_us);
    }
    return true;
}

/* The exit code, or -1 with an error. */
static int follow(const struct child *child, int streams[2][2], GString *texts[2], GError **error)
{
    int status = -1;
    if (!read_to_end(child, streams, texts, error) || !await_exit(child, &status, error)) {
        kill(-child->pid, SIGKILL);
        while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
        return -1;
    }
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    (void)failure(error, "%s was ended by signal %d", child->name, WTERMSIG(status));
    return -1;
}

/* Slurm's commands exit with 1 whatever is wrong, so only their words tell what it is. */
static enum error_code code_of(const char *words)
{
    static const char *const signs_of_absence[] = {
        "Unable to contact", "timed out",  "Zero Bytes", "Connection re",
        "standby mode",      "rate limit", "backoff"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs_of_absence); i++)
        if (strstr(words, signs_of_absence[i]))
            return CODE_UNREACHABLE;
    if (strstr(words, "Invalid job id"))
        return CODE_NO_SUCH_JOB;
    /* As the gate's script says of a job that was edited after it was read. */
    return strstr(words, "try again later") ? CODE_TRY_AGAIN : CODE_FAILED;
}

/* Some of Slurm's commands complain on standard output. */
static bool report_refusal(const char *name, const struct slurm_answer *answer, GError **error)
{
    g_autofree char *words =
        g_strndup(*answer->complaint ? answer->complaint : answer->output, COMPLAINT_SHOWN_MAX);
    g_strdelimit(g_strstrip(words), "\n", ' ');
    if (!*words)
        return failure(error, "%s failed with exit status %d", name, answer->status);
    return failure_as(error, code_of(words), NULL, "%s failed: %s", name, words);
}

static bool run(const char *const *arguments, const char *input, const char *assignment,
                int timeout_ms, struct slurm_answer *answer, GError **error)
{
    int streams[2][2] = {{-1, -1}, {-1, -1}};
    GString *texts[] = {g_string_new(NULL), g_string_new(NULL)};
    struct child child = {arguments[0], start(arguments, input, assignment, streams, error),
                          timeout_ms,
                          g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND};
    descriptor_close(streams[0][1]);
    descriptor_close(streams[1][1]);
    answer->status = child.pid > 0 ? follow(&child, streams, texts, error) : -1;
    descriptor_close(streams[0][0]);
    descriptor_close(streams[1][0]);
    answer->output = g_string_free(texts[0], false);
    answer->complaint = g_string_free(texts[1], false);
    return answer->status == 0 || (answer->status > 0 && report_refusal(child.name, answer, error));
}

bool slurm_tool_run(const char *const *arguments, const char *input, int timeout_ms,
                    struct slurm_answer *answer, GError **error)
{
    return run(arguments, input, NULL, timeout_ms, answer, error);
}

/* Asked to change the partition or account of a job that has no association, the controller returns
 * whatever errno its thread last had, and changes nothing. In 26.05 that is so nine times in ten.
 */
static bool failed_by_chance(const struct slurm_answer *answer)
{
    return strstr(answer->complaint, "Resource temporarily unavailable for job") != NULL;
}

char *slurm_tool_output_with(const char *const *arguments, const char *assignment, GError **error)
{
    for (int tries = 1;; tries++) {
        g_auto(SlurmAnswer) answer = {0};
        if (run(arguments, NULL, assignment, SLURM_TOOL_TIMEOUT_MS, &answer, error))
            return g_steal_pointer(&answer.output);
        if (tries == MOST_TRIES || !failed_by_chance(&answer))
            return NULL;
        g_clear_error(error);
    }
}

char *slurm_tool_output(const char *const *arguments, GError **error)
{
    return slurm_tool_output_with(arguments, NULL, error);
}
