#include "daemon/drivers/slurm/client/lease.h"

#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/table.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define ALL_OF_THE_GATE GATE_LICENSE ":" G_STRINGIFY(GATE_LICENSE_COUNT)

static const char name_setting[] = "ReservationName=" GATE_RESERVATION;

char *slurm_reservations_show(GError **error)
{
    return slurm_tool_output((const char *[]){"scontrol", "-o", "show", "reservation", NULL},
                             error);
}

static bool run(const char *const *arguments, GError **error)
{
    g_autofree char *output = slurm_tool_output(arguments, error);
    return output != NULL;
}

/* Free with g_free. */
static char *own_line(const char *shown)
{
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, name_setting) && (*line)[strlen(name_setting)] == ' ')
            return g_strdup(*line);
    return NULL;
}

static bool create(const char *until, GError **error)
{
    static const char licenses[] = "Licenses=" ALL_OF_THE_GATE;
    return run((const char *[]){"scontrol", "create", "reservation", name_setting, licenses,
                                "Flags=LICENSE_ONLY", "Users=root", "StartTime=now", until, NULL},
               error);
}

static int64_t seconds_until(const char *line, const char *key)
{
    g_autofree char *instant = slurm_item(line, ' ', key);
    return slurm_number(instant) - time(NULL);
}

static bool is_whole(const char *line)
{
    g_autofree char *licenses = slurm_item(line, ' ', "Licenses");
    return g_strcmp0(licenses, ALL_OF_THE_GATE) == 0 &&
           seconds_until(line, "StartTime") <= MINUTE_S;
}

bool slurm_lease_holds(const char *shown)
{
    g_autofree char *line = own_line(shown);
    return is_whole(line) && seconds_until(line, "EndTime") > 0;
}

bool slurm_lease_end(GError **error)
{
    return run((const char *[]){"scontrol", "delete", name_setting, NULL}, error);
}

bool slurm_lease_keep(const char *shown, int64_t length_s, bool *was_open, GError **error)
{
    g_autofree char *line = own_line(shown);
    g_autofree char *until = g_strdup_printf("EndTime=now+%" PRId64, length_s);
    int64_t left_s = seconds_until(line, "EndTime");
    *was_open = !slurm_lease_holds(shown);
    if (!*was_open && left_s > length_s * 3 / 4 && left_s <= length_s + MINUTE_S)
        return true;
    const char *const renew[] = {"scontrol", "update", name_setting, until, NULL};
    if (!*was_open)
        return run(renew, error);
    if (is_whole(line) && run(renew, NULL))
        return true;
    /* It may be purged at any moment, so that this fails is no matter. */
    if (line)
        slurm_lease_end(NULL);
    return create(until, error);
}
