/* All that is not real inside the scheduler. The linker sends the calls here; tests/CMakeLists.txt
 * has the list. */
#include "listener.h"
#include "machine.h"

#define STANDS_IN_FOR(name) __asm__("__wrap_" #name)

struct clock_reading read_simulated_clock(void) STANDS_IN_FOR(clock_read);
struct launcher *open_simulated_launcher(struct event_base *loop, const char *state_directory,
                                         run_ended_fn *on_end, void *context, GError **error)
    STANDS_IN_FOR(local_launcher_new);
bool has_time_server(void) STANDS_IN_FOR(clock_is_synchronized);
char *read_simulated_boot(void) STANDS_IN_FOR(boot_id_read);
bool read_simulated_witness(const char *state_dir, struct witness *witness)
    STANDS_IN_FOR(witness_read);
bool write_simulated_witness(struct witness_file *file, const struct witness *witness, bool durably)
    STANDS_IN_FOR(witness_write);
struct hook *open_simulated_hook(struct event_base *loop, hook_ended_fn *on_end)
    STANDS_IN_FOR(hook_new);
void close_simulated_hook(struct hook *hook) STANDS_IN_FOR(hook_free);
bool call_simulated_hook(struct hook *hook, const char *command, const char *const *variables,
                         const char *input, void *tag, GError **error) STANDS_IN_FOR(hook_run);
void log_to_story(const char *format, ...) STANDS_IN_FOR(log_line) G_GNUC_PRINTF(1, 2);

struct world *the_world(void)
{
    static struct world world;
    return &world;
}

struct clock_reading read_simulated_clock(void)
{
    const struct world *world = the_world();
    return (struct clock_reading){wall_clock_s(world) * G_USEC_PER_SEC,
                                  world->now_s * G_USEC_PER_SEC};
}

bool has_time_server(void)
{
    return the_world()->has_time_server && !the_world()->blunder_s;
}

char *read_simulated_boot(void)
{
    return g_strdup_printf("boot %d", the_world()->boot);
}

bool read_simulated_witness(const char *state_dir G_GNUC_UNUSED, struct witness *witness)
{
    *witness = the_world()->witness;
    return *witness->host;
}

/* A scheduler that has died among its launches writes no more. */
bool write_simulated_witness(struct witness_file *file G_GNUC_UNUSED, const struct witness *witness,
                             bool durably)
{
    struct world *world = the_world();
    if (world->orders_left != 0 || durably)
        world->witness = *witness;
    if (durably)
        world->synced_witness = *witness;
    return true;
}

struct hook *open_simulated_hook(struct event_base *loop G_GNUC_UNUSED, hook_ended_fn *on_end)
{
    the_world()->on_call_end = on_end;
    return NULL;
}

void close_simulated_hook(struct hook *hook G_GNUC_UNUSED)
{
    g_array_set_size(the_world()->calls, 0);
}

bool call_simulated_hook(struct hook *hook G_GNUC_UNUSED, const char *command G_GNUC_UNUSED,
                         const char *const *variables G_GNUC_UNUSED, const char *input, void *tag,
                         GError **error G_GNUC_UNUSED)
{
    listener_call(the_world(), input, tag);
    return true;
}

struct launcher *open_simulated_launcher(struct event_base *loop G_GNUC_UNUSED,
                                         const char *state_directory G_GNUC_UNUSED,
                                         run_ended_fn *on_end, void *context,
                                         GError **error G_GNUC_UNUSED)
{
    return machine_connect(the_world(), on_end, context);
}

void log_to_story(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tell(the_world(), "log: %s", line);
}
