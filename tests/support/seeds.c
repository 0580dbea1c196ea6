#include "support/seeds.h"

#include "support/check.h"

#include <signal.h>

/* A failed assertion in the code under test should show its seed too. */
static void fail_instead(int signal_number G_GNUC_UNUSED)
{
    fail();
}

int seeds_set_up(void **state)
{
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = fail_instead}, NULL);
    *state = g_new0(struct seeds, 1);
    return 0;
}

int seeds_tear_down(void **state)
{
    struct seeds *seeds = *state;
    if (seeds->is_running)
        print_error("To repeat this failure, set METE_SEED=%u\n", seeds->current);
    g_free(seeds);
    return 0;
}

static uint32_t number_from(const char *variable, uint32_t otherwise)
{
    const char *text = g_getenv(variable);
    return text ? (uint32_t)g_ascii_strtoull(text, NULL, 10) : otherwise;
}

bool seeds_next(struct seeds *seeds, uint32_t default_count)
{
    uint32_t count = number_from("METE_SEEDS", g_getenv("METE_SEED") ? 1 : default_count);
    seeds->current = number_from("METE_SEED", 1) + seeds->used_count;
    seeds->is_running = seeds->used_count++ < count;
    return seeds->is_running;
}

bool seeds_are_the_default(void)
{
    return !g_getenv("METE_SEED") && !g_getenv("METE_SEEDS");
}
