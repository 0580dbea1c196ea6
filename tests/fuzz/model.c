/* A model that is read must be fit to generate a day's jobs. */
#include "fuzz/support/input.h"
#include "replay/habits/file.h"
#include "replay/habits/generate.h"

static bool take_a_few(G_GNUC_UNUSED const struct job_record *record, void *count)
{
    return ++*(int *)count < 100;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Habits) habits = habits_read(input_file(data, size), &error);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    int count = 0;
    const struct generation order = {.first_day = 20000,
                                     .days = 1,
                                     .zone = zone,
                                     .growth = 1,
                                     .take = take_a_few,
                                     .context = &count};
    if (habits)
        habits_generate(habits, &order, &(struct mismatch){0}, &error);
    return 0;
}
