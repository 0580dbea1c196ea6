/* All that is not real inside the scheduler. The linker sends the calls here; tests/CMakeLists.txt
 * has the list. */
#include "machine.h"

#define STANDS_IN_FOR(name) __asm__("__wrap_" #name)

struct clock_reading read_simulated_clock(void) STANDS_IN_FOR(clock_read);
struct launcher *open_simulated_launcher(struct event_base *loop, const char *state_directory,
                                         run_ended_fn *on_end, void *context, GError **error)
    STANDS_IN_FOR(local_launcher_new);
void log_to_story(const char *format, ...) STANDS_IN_FOR(log_line) G_GNUC_PRINTF(1, 2);

struct world *the_world(void)
{
    static struct world world;
    return &world;
}

struct clock_reading read_simulated_clock(void)
{
    const struct world *world = the_world();
    return (struct clock_reading){(world->now_s + world->wall_offset_s) * G_USEC_PER_SEC,
                                  world->now_s * G_USEC_PER_SEC};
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
