/* A message of version 1 is a line of `key=value` words. One of version 2 is its length in six
 * characters, and then `key=value;` items, in which `;;` stands for a semicolon. */
#include "cli/slurm_compat/steps/mpi.h"

#include "base/text.h"
#include "os/spawn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define LENGTH_CHARACTERS 6
#define MESSAGE_MAX_BYTES 1000000

struct peer {
    int socket; /* -1 once it has closed */
    int32_t rank;
    bool speaks_2;
    GString *input;
    GHashTable *waiting; /* the message that cannot be answered yet, or NULL */
};

struct pmi {
    char *name;
    int32_t tasks;
    struct mpi_news *news;
    GArray *peers;
    GHashTable *values; /* all tasks are on one machine, so a node's attributes are here too */
    int32_t at_barrier;
    int stop;
    GThread *thread;
};

void mpi_news_tell_use(struct mpi_news *news)
{
    if (g_atomic_int_compare_and_exchange(&news->is_used, false, true))
        kill(getpid(), SIGCHLD);
}

void mpi_news_tell_abort(struct mpi_news *news, int status)
{
    g_atomic_int_compare_and_exchange(&news->abort_status, 0, status & UINT8_MAX);
    g_atomic_int_set(&news->is_aborted, true);
    kill(getpid(), SIGCHLD);
}

static const char *item(GHashTable *message, const char *key)
{
    const char *value = g_hash_table_lookup(message, key);
    return value ? value : "";
}

static GHashTable *parse(const char *text, size_t length, char separator)
{
    GHashTable *message = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) word = g_string_new("");
    for (size_t i = 0; i <= length; i++) {
        bool is_escaped =
            i + 1 < length && separator == ';' && text[i] == ';' && text[i + 1] == ';';
        if (i < length && (is_escaped || text[i] != separator)) {
            g_string_append_c(word, text[i]);
            i += is_escaped;
            continue;
        }
        const char *equals = strchr(word->str, '=');
        if (equals)
            g_hash_table_insert(message, g_strndup(word->str, equals - word->str),
                                g_strdup(equals + 1));
        g_string_truncate(word, 0);
    }
    return message;
}

/* NULL until a whole one has come. */
static GHashTable *take_message(struct peer *peer)
{
    GString *input = peer->input;
    size_t first = peer->speaks_2 ? LENGTH_CHARACTERS : 0;
    size_t length = strcspn(input->str, "\n");
    if (peer->speaks_2) {
        g_autofree char *digits = g_strndup(input->str, LENGTH_CHARACTERS);
        length = MIN(g_ascii_strtoull(digits, NULL, 10), MESSAGE_MAX_BYTES);
    }
    size_t whole = first + length + !peer->speaks_2;
    if (input->len < whole)
        return NULL;
    GHashTable *message = parse(input->str + first, length, peer->speaks_2 ? ';' : ' ');
    g_string_erase(input, 0, (gssize)whole);
    return message;
}

G_GNUC_PRINTF(3, 4)
static void answer(const struct peer *peer, GHashTable *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *items = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) text = g_string_new("");
    if (peer->speaks_2) {
        g_string_printf(text, "cmd=%s-response;", item(message, "cmd"));
        if (*item(message, "thrid"))
            g_string_append_printf(text, "thrid=%s;", item(message, "thrid"));
        g_string_append(text, items);
        g_autofree char *length = g_strdup_printf("%-*zu", LENGTH_CHARACTERS, text->len);
        g_string_prepend(text, length);
    } else {
        g_string_printf(text, "cmd=%s\n", items);
    }
    write_all(peer->socket, text->str, text->len);
}

static void answer_value(const struct pmi *pmi, const struct peer *peer, GHashTable *message)
{
    const char *value = g_hash_table_lookup(pmi->values, item(message, "key"));
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, ";", ";;", 0);
    if (peer->speaks_2 && value)
        answer(peer, message, "rc=0;found=TRUE;value=%s;", escaped->str);
    else if (peer->speaks_2)
        answer(peer, message, "rc=0;found=FALSE;");
    else if (value)
        answer(peer, message, "get_result rc=0 msg=success value=%s", value);
    else
        answer(peer, message, "get_result rc=-1 msg=key_not_found value=unknown");
}

static bool is_barrier(GHashTable *message)
{
    return text_list_has("barrier_in,kvs-fence", item(message, "cmd"));
}

/* Answers those at the barrier if it is full, and those whose value has come. */
static void release_waiting(struct pmi *pmi)
{
    bool is_full = pmi->at_barrier == pmi->tasks;
    for (guint i = 0; i < pmi->peers->len; i++) {
        struct peer *peer = &g_array_index(pmi->peers, struct peer, i);
        GHashTable *message = peer->waiting;
        if (message && is_barrier(message) && is_full)
            answer(peer, message, "%s", peer->speaks_2 ? "rc=0;" : "barrier_out rc=0");
        else if (message && !is_barrier(message) &&
                 g_hash_table_contains(pmi->values, item(message, "key")))
            answer_value(pmi, peer, message);
        else
            continue;
        g_clear_pointer(&peer->waiting, g_hash_table_unref);
    }
    pmi->at_barrier = is_full ? 0 : pmi->at_barrier;
}

static void answer_question(const struct pmi *pmi, struct peer *peer, GHashTable *message)
{
    const char *command = item(message, "cmd");
    if (strcmp(command, "init") == 0) {
        bool wants_2 = strcmp(item(message, "pmi_version"), "2") == 0;
        answer(peer, message, "response_to_init rc=0 pmi_version=%d pmi_subversion=%d", 1 + wants_2,
               !wants_2);
        peer->speaks_2 = wants_2;
        mpi_news_tell_use(pmi->news);
    } else if (strcmp(command, "fullinit") == 0) {
        answer(peer, message,
               "rc=0;pmi-version=2;pmi-subversion=0;rank=%d;size=%d;appnum=0;debugged=FALSE;"
               "pmiverbose=FALSE;",
               peer->rank, pmi->tasks);
    } else if (strcmp(command, "job-getid") == 0) {
        answer(peer, message, "rc=0;jobid=%s;", pmi->name);
    } else if (strcmp(command, "get_maxes") == 0) {
        answer(peer, message, "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024");
    } else if (strcmp(command, "get_appnum") == 0) {
        answer(peer, message, "appnum rc=0 appnum=0");
    } else if (strcmp(command, "get_my_kvsname") == 0) {
        answer(peer, message, "my_kvsname rc=0 kvsname=%s", pmi->name);
    } else if (strcmp(command, "get_universe_size") == 0) {
        answer(peer, message, "universe_size rc=0 size=%d", pmi->tasks);
    } else if (strcmp(command, "finalize") == 0) {
        answer(peer, message, "%s", peer->speaks_2 ? "rc=0;" : "finalize_ack rc=0");
    } else if (peer->speaks_2 || *command) {
        answer(peer, message, "%s",
               peer->speaks_2 ? "rc=1;errmsg=unsupported;" : "unsupported rc=-1");
    } else if (*item(message, "mcmd")) {
        answer(peer, message, "spawn_result rc=-1");
    }
}

static void obey(struct pmi *pmi, struct peer *peer, GHashTable *message)
{
    const char *command = item(message, "cmd");
    if (text_list_has("put,kvs-put,info-putnodeattr", command)) {
        g_hash_table_insert(pmi->values, g_strdup(item(message, "key")),
                            g_strdup(item(message, "value")));
        answer(peer, message, "%s", peer->speaks_2 ? "rc=0;" : "put_result rc=0 msg=success");
        release_waiting(pmi);
    } else if (is_barrier(message) || strcmp(item(message, "wait"), "TRUE") == 0) {
        pmi->at_barrier += is_barrier(message);
        g_clear_pointer(&peer->waiting, g_hash_table_unref);
        peer->waiting = g_hash_table_ref(message);
        release_waiting(pmi);
    } else if (text_list_has("get,kvs-get,info-getjobattr,info-getnodeattr", command)) {
        answer_value(pmi, peer, message);
    } else if (strcmp(command, "abort") == 0) {
        const char *code = item(message, "exitcode");
        mpi_news_tell_abort(pmi->news, *code ? (int)g_ascii_strtoll(code, NULL, 10) : ERROR_FAILED);
    } else {
        answer_question(pmi, peer, message);
    }
}

static void listen_to(struct pmi *pmi, struct peer *peer)
{
    char chunk[4096];
    ssize_t size = read(peer->socket, chunk, sizeof chunk);
    if (size <= 0 || peer->input->len > MESSAGE_MAX_BYTES) {
        close(peer->socket);
        peer->socket = -1;
        return;
    }
    g_string_append_len(peer->input, chunk, size);
    for (GHashTable *message; (message = take_message(peer)); g_hash_table_unref(message))
        obey(pmi, peer, message);
}

static void *serve(void *data)
{
    struct pmi *pmi = data;
    guint count = pmi->peers->len;
    struct peer *peers = (struct peer *)pmi->peers->data;
    g_autofree struct pollfd *sources = g_new(struct pollfd, count + 1);
    sources[count] = (struct pollfd){pmi->stop, POLLIN};
    while (!sources[count].revents) {
        for (guint i = 0; i < count; i++)
            sources[i] = (struct pollfd){peers[i].socket, POLLIN};
        poll(sources, count + 1, -1);
        for (guint i = 0; i < count; i++)
            if (sources[i].revents)
                listen_to(pmi, &peers[i]);
    }
    return NULL;
}

static void peer_clear(void *data)
{
    struct peer *peer = data;
    descriptor_close(peer->socket);
    g_string_free(peer->input, TRUE);
    g_clear_pointer(&peer->waiting, g_hash_table_unref);
}

struct pmi *pmi_new(const char *name, int32_t tasks, struct mpi_news *news)
{
    struct pmi *pmi = g_new(struct pmi, 1);
    *pmi = (struct pmi){g_strdup(name),
                        tasks,
                        news,
                        g_array_new(FALSE, FALSE, sizeof(struct peer)),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .stop = eventfd(0, EFD_CLOEXEC)};
    g_array_set_clear_func(pmi->peers, peer_clear);
    g_hash_table_insert(pmi->values, g_strdup("PMI_process_mapping"),
                        g_strdup_printf("(vector,(0,1,%d))", tasks));
    g_hash_table_insert(pmi->values, g_strdup("universeSize"), g_strdup_printf("%d", tasks));
    return pmi;
}

static void set_number(GStrv *environment, const char *name, int value)
{
    g_autofree char *text = g_strdup_printf("%d", value);
    *environment = g_environ_setenv(*environment, name, text, TRUE);
}

int pmi_add_task(struct pmi *pmi, GStrv *environment, GError **error)
{
    int ends[2];
    if (pmi->stop < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        (void)failure(error, "cannot make a socket for MPI: %s", g_strerror(errno));
        return -1;
    }
    struct peer peer = {ends[0], (int32_t)pmi->peers->len, .input = g_string_new("")};
    g_array_append_val(pmi->peers, peer);
    set_number(environment, "PMI_FD", ends[1]);
    set_number(environment, "PMI_RANK", peer.rank);
    set_number(environment, "PMI_SIZE", pmi->tasks);
    *environment = g_environ_setenv(*environment, "PMI_JOBID", pmi->name, TRUE);
    return ends[1];
}

void pmi_serve(struct pmi *pmi)
{
    pmi->thread = g_thread_new("pmi", serve, pmi);
}

void pmi_free(struct pmi *pmi)
{
    if (!pmi)
        return;
    eventfd_write(pmi->stop, 1);
    if (pmi->thread)
        g_thread_join(pmi->thread);
    descriptor_close(pmi->stop);
    g_array_unref(pmi->peers);
    g_hash_table_unref(pmi->values);
    g_free(pmi->name);
    g_free(pmi);
}
