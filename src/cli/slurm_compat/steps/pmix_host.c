/* libpmix is loaded when it is wanted, as it would slow the start of every `mete`. Its macros call
 * it by name, so its values are filled in by hand. */
#include "cli/slurm_compat/steps/mpi.h"

#ifndef PMIX_LIBRARY

bool pmix_host_is_installed(void)
{
    return false;
}

struct pmix_host *pmix_host_new(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int32_t tasks,
                                G_GNUC_UNUSED struct mpi_news *news, GError **error)
{
    (void)failure(error, "this mete was built without PMIx; use --mpi=pmi2, or mpirun");
    return NULL;
}

bool pmix_host_add_task(G_GNUC_UNUSED struct pmix_host *host, G_GNUC_UNUSED int32_t rank,
                        G_GNUC_UNUSED GStrv *environment, G_GNUC_UNUSED GError **error)
{
    g_assert_not_reached();
}

void pmix_host_free(G_GNUC_UNUSED struct pmix_host *host)
{
}

#else

#include "os/library.h"

#include <dlfcn.h>
#include <ftw.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <unistd.h>

#define FOLDER_DEPTH 16

#define PMIX_FUNCTIONS(EACH)                                                                       \
    EACH(Error_string)                                                                             \
    EACH(generate_ppn)                                                                             \
    EACH(generate_regex)                                                                           \
    EACH(server_finalize)                                                                          \
    EACH(server_init)                                                                              \
    EACH(server_register_client)                                                                   \
    EACH(server_register_nspace)                                                                   \
    EACH(server_setup_fork)

struct pmix_host {
#define MEMBER(name) __typeof__(PMIx_##name) *(name);
    PMIX_FUNCTIONS(MEMBER)
#undef MEMBER
    pmix_proc_t step;
    struct mpi_news *news;
    char *folder;
    bool is_running;
};

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

static bool is_loaded;

/* The library leaks from plugins that it has unloaded, which no suppression could name. */
int __lsan_is_turned_off(void)
{
    return is_loaded;
}
#endif

static void *open_library(void)
{
#ifdef __SANITIZE_ADDRESS__
    is_loaded = true;
#endif
    return library_open(PMIX_LIBRARY);
}

bool pmix_host_is_installed(void)
{
    return open_library() != NULL;
}

static bool load(struct pmix_host *host, GError **error)
{
    void *library = open_library();
    bool is_whole = library != NULL;
#define FIND(name) is_whole = is_whole && (host->name = dlsym(library, "PMIx_" #name));
    PMIX_FUNCTIONS(FIND)
#undef FIND
    return is_whole ||
           failure(error, "cannot load libpmix (%s); install your system's package of it",
                   dlerror());
}

static bool check(const struct pmix_host *host, pmix_status_t status, GError **error)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED ||
           failure(error, "cannot serve PMIx: %s; --mpi=none does without",
                   host->Error_string(status));
}

static pmix_status_t on_connection(G_GNUC_UNUSED const pmix_proc_t *task, void *news,
                                   G_GNUC_UNUSED pmix_op_cbfunc_t done, G_GNUC_UNUSED void *data)
{
    mpi_news_tell_use(news);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(G_GNUC_UNUSED const pmix_proc_t *task, void *news, int status,
                              G_GNUC_UNUSED const char *message, G_GNUC_UNUSED pmix_proc_t *tasks,
                              G_GNUC_UNUSED size_t count, G_GNUC_UNUSED pmix_op_cbfunc_t done,
                              G_GNUC_UNUSED void *data)
{
    mpi_news_tell_abort(news, status);
    return PMIX_OPERATION_SUCCEEDED;
}

/* There is no other server to exchange with, so what the tasks brought is all that there is. */
static pmix_status_t on_fence(G_GNUC_UNUSED const pmix_proc_t *tasks, G_GNUC_UNUSED size_t count,
                              G_GNUC_UNUSED const pmix_info_t *info,
                              G_GNUC_UNUSED size_t info_count, char *bytes, size_t size,
                              pmix_modex_cbfunc_t done, void *data)
{
    done(PMIX_SUCCESS, bytes, size, data, free, bytes);
    return PMIX_SUCCESS;
}

static pmix_info_t fact(const char *key, pmix_value_t value)
{
    pmix_info_t info = {.value = value};
    g_strlcpy(info.key, key, sizeof info.key);
    return info;
}

#define TEXT(key, text) fact(key, (pmix_value_t){PMIX_STRING, .data.string = (char *)(text)})
#define COUNT(key, count) fact(key, (pmix_value_t){PMIX_UINT32, .data.uint32 = (count)})
#define SMALL(key, count) fact(key, (pmix_value_t){PMIX_UINT16, .data.uint16 = (count)})
#define RANK(key, number) fact(key, (pmix_value_t){PMIX_PROC_RANK, .data.rank = (number)})

/* `blocks` keeps what the fact points to. */
static pmix_info_t facts_of_task(int32_t rank, GPtrArray *blocks)
{
    const pmix_info_t facts[] = {
        RANK(PMIX_RANK, rank),       RANK(PMIX_GLOBAL_RANK, rank),
        RANK(PMIX_APP_RANK, rank),   SMALL(PMIX_LOCAL_RANK, rank),
        SMALL(PMIX_NODE_RANK, rank), COUNT(PMIX_APPNUM, 0),
        COUNT(PMIX_NODEID, 0),       TEXT(PMIX_HOSTNAME, g_get_host_name()),
    };
    pmix_data_array_t *array = g_new(pmix_data_array_t, 1);
    *array = (pmix_data_array_t){PMIX_INFO, G_N_ELEMENTS(facts), g_memdup2(facts, sizeof facts)};
    g_ptr_array_add(blocks, array->array);
    g_ptr_array_add(blocks, array);
    return fact(PMIX_PROC_DATA, (pmix_value_t){PMIX_DATA_ARRAY, .data.darray = array});
}

/* Whatever nodes the policy declares, all tasks are on this machine. */
static bool describe_step(struct pmix_host *host, int32_t tasks, GError **error)
{
    g_autoptr(GString) ranks = g_string_new("0");
    for (int32_t rank = 1; rank < tasks; rank++)
        g_string_append_printf(ranks, ",%d", rank);
    g_autofree char *node_map = NULL;
    g_autofree char *task_map = NULL;
    if (!check(host, host->generate_regex(g_get_host_name(), &node_map), error) ||
        !check(host, host->generate_ppn(ranks->str, &task_map), error))
        return false;
    const pmix_info_t of_step[] = {
        TEXT(PMIX_JOBID, host->step.nspace),
        COUNT(PMIX_UNIV_SIZE, tasks),
        COUNT(PMIX_JOB_SIZE, tasks),
        COUNT(PMIX_MAX_PROCS, tasks),
        COUNT(PMIX_LOCAL_SIZE, tasks),
        COUNT(PMIX_NODE_SIZE, tasks),
        COUNT(PMIX_NUM_NODES, 1),
        COUNT(PMIX_JOB_NUM_APPS, 1),
        RANK(PMIX_LOCALLDR, 0),
        TEXT(PMIX_LOCAL_PEERS, ranks->str),
        TEXT(PMIX_NODE_MAP, node_map),
        TEXT(PMIX_PROC_MAP, task_map),
        TEXT(PMIX_TMPDIR, host->folder),
        TEXT(PMIX_NSDIR, host->folder),
    };
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) facts = g_array_new(FALSE, FALSE, sizeof(pmix_info_t));
    g_array_append_vals(facts, of_step, G_N_ELEMENTS(of_step));
    for (int32_t rank = 0; rank < tasks; rank++) {
        pmix_info_t of_task = facts_of_task(rank, blocks);
        g_array_append_val(facts, of_task);
    }
    return check(host,
                 host->server_register_nspace(host->step.nspace, tasks, (pmix_info_t *)facts->data,
                                              facts->len, NULL, NULL),
                 error);
}

static bool start_server(struct pmix_host *host, GError **error)
{
    static pmix_server_module_t module = {
        .client_connected = on_connection, .abort = on_abort, .fence_nb = on_fence};
    /* A job's TMPDIR may name a folder that it has yet to make. */
    const char *parent = access(g_get_tmp_dir(), W_OK) == 0 ? g_get_tmp_dir() : "/tmp";
    g_autofree char *folder = g_build_filename(parent, "mete-pmix-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return failure(error, "cannot make a folder for PMIx in %s: %s", parent, g_strerror(errno));
    host->folder = g_steal_pointer(&folder);
    /* The other stores are files of megabytes, and tie the tasks to this version of the library. */
    g_setenv("PMIX_MCA_gds", "hash", FALSE);
    pmix_info_t facts[] = {TEXT(PMIX_SERVER_TMPDIR, host->folder),
                           TEXT(PMIX_SYSTEM_TMPDIR, host->folder),
                           TEXT(PMIX_HOSTNAME, g_get_host_name())};
    host->is_running = check(host, host->server_init(&module, facts, G_N_ELEMENTS(facts)), error);
    return host->is_running;
}

struct pmix_host *pmix_host_new(const char *name, int32_t tasks, struct mpi_news *news,
                                GError **error)
{
    struct pmix_host *host = g_new0(struct pmix_host, 1);
    host->news = news;
    g_strlcpy(host->step.nspace, name, sizeof host->step.nspace);
    if (load(host, error) && start_server(host, error) && describe_step(host, tasks, error))
        return host;
    pmix_host_free(host);
    return NULL;
}

bool pmix_host_add_task(struct pmix_host *host, int32_t rank, GStrv *environment, GError **error)
{
    pmix_proc_t task = host->step;
    task.rank = rank;
    return check(host,
                 host->server_register_client(&task, getuid(), getgid(), host->news, NULL, NULL),
                 error) &&
           check(host, host->server_setup_fork(&task, environment), error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void pmix_host_free(struct pmix_host *host)
{
    if (!host)
        return;
    if (host->is_running)
        host->server_finalize();
    if (host->folder)
        nftw(host->folder, remove_entry, FOLDER_DEPTH, FTW_DEPTH | FTW_PHYS);
    g_free(host->folder);
    g_free(host);
}

#endif
