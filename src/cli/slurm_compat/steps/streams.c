#include "cli/slurm_compat/steps/streams.h"

#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
/* Enough to empty a pipe, though a process that was left behind goes on writing. */
#define DRAIN_CHUNKS 32

struct channel {
    int source; /* -1 once it has ended */
    int target;
    char *label;
    GString *line; /* not yet whole */
};

struct relay {
    GArray *channels;
};

static void channel_clear(void *data)
{
    struct channel *channel = data;
    descriptor_close(channel->source);
    g_free(channel->label);
    g_string_free(channel->line, TRUE);
}

struct relay *relay_new(void)
{
    struct relay *relay = g_new(struct relay, 1);
    relay->channels = g_array_new(FALSE, FALSE, sizeof(struct channel));
    g_array_set_clear_func(relay->channels, channel_clear);
    return relay;
}

void relay_free(struct relay *relay)
{
    if (relay)
        g_array_unref(relay->channels);
    g_free(relay);
}

int relay_add(struct relay *relay, int target, const char *label, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        (void)failure(error, "cannot make a pipe: %s", g_strerror(errno));
        return -1;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct channel channel = {ends[0], target, g_strdup(label), g_string_new("")};
    g_array_append_val(relay->channels, channel);
    return ends[1];
}

static void take_line(struct channel *channel, GString *out)
{
    if (channel->line->len)
        g_string_append(out, channel->label);
    g_string_append_len(out, channel->line->str, (gssize)channel->line->len);
    g_string_truncate(channel->line, 0);
}

static bool pass_lines(struct channel *channel, const char *bytes, size_t size)
{
    g_autoptr(GString) out = g_string_new("");
    for (const char *end = bytes + size; bytes < end;) {
        const char *line_end = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = line_end ? line_end + 1 : end;
        g_string_append_len(channel->line, bytes, next - bytes);
        if (line_end || channel->line->len >= CHUNK_BYTES)
            take_line(channel, out);
        bytes = next;
    }
    return write_all(channel->target, out->str, out->len);
}

static void channel_end(struct channel *channel)
{
    if (channel->line->len && channel->label && *channel->label)
        g_string_append_c(channel->line, '\n');
    g_autoptr(GString) out = g_string_new("");
    take_line(channel, out);
    write_all(channel->target, out->str, out->len);
    descriptor_close(channel->source);
    channel->source = -1;
}

/* False if there was nothing to copy. A target that has gone closes the pipe on its writer. */
static bool channel_copy(struct channel *channel)
{
    char chunk[CHUNK_BYTES];
    ssize_t size = channel->source < 0 ? -1 : read(channel->source, chunk, sizeof chunk);
    if (size < 0)
        return false;
    bool passed = size > 0 && (channel->label ? pass_lines(channel, chunk, (size_t)size)
                                              : write_all(channel->target, chunk, (size_t)size));
    if (!passed)
        channel_end(channel);
    return passed;
}

int relay_until(struct relay *relay, int first, int second)
{
    unsigned count = relay->channels->len;
    struct channel *channels = (struct channel *)relay->channels->data;
    g_autofree struct pollfd *sources = g_new(struct pollfd, count + 2);
    sources[count] = (struct pollfd){first, POLLIN};
    sources[count + 1] = (struct pollfd){second, POLLIN};
    while (!sources[count].revents && !sources[count + 1].revents) {
        for (unsigned i = 0; i < count; i++)
            sources[i] = (struct pollfd){channels[i].source, POLLIN};
        poll(sources, count + 2, -1);
        for (unsigned i = 0; i < count; i++)
            if (sources[i].revents)
                channel_copy(&channels[i]);
    }
    return sources[count].revents ? first : second;
}

void relay_drain(struct relay *relay)
{
    for (unsigned i = 0; i < relay->channels->len; i++) {
        struct channel *channel = &g_array_index(relay->channels, struct channel, i);
        for (int chunks = 0; chunks < DRAIN_CHUNKS && channel_copy(channel);)
            chunks++;
        channel_end(channel);
    }
}

/* The last of the descriptors is the source. */
static void *broadcast(void *data)
{
    g_autoptr(GArray) descriptors = data;
    int *targets = (int *)descriptors->data;
    unsigned count = descriptors->len - 1;
    char chunk[CHUNK_BYTES];
    for (bool any_open = true; any_open;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(targets[count], chunk, sizeof chunk));
        any_open = false;
        for (unsigned i = 0; i < count; i++) {
            if (targets[i] >= 0 && (size <= 0 || !write_all(targets[i], chunk, (size_t)size))) {
                close(targets[i]);
                targets[i] = -1;
            }
            any_open |= targets[i] >= 0;
        }
    }
    return NULL;
}

void broadcast_start(int source, GArray *targets)
{
    g_array_append_val(targets, source);
    g_thread_unref(g_thread_new("input", broadcast, targets));
}

/* With SIGTTIN blocked, an srun in the background reads no input rather than being stopped. */
int signals_divert(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGCONT);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}
