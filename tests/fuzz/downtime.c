/* Slurm's tables of events and of past reservations. */
#include "formats/slurm/downtime.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = input_file(data, size);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GArray) list = downtime_list_new();
    g_autoptr(GError) of_events = NULL;
    g_autoptr(GError) of_reservations = NULL;
    bool has_events = downtime_read_events(list, path, zone, &of_events);
    bool has_reservations = downtime_read_reservations(list, path, zone, &of_reservations);
    g_assert(has_events == !of_events && has_reservations == !of_reservations);
    for (guint i = 0; i < list->len; i++) {
        const struct downtime *downtime = &g_array_index(list, struct downtime, i);
        g_assert(downtime->start_s < downtime->end_s);
    }
    return 0;
}
