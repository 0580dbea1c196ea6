#include "formats/jobs/columns.h"

#include "base/calendar.h"
#include "base/size.h"
#include "base/text.h"
#include "formats/csv.h"
#include "formats/dependency.h"

#include <stddef.h>
#include <string.h>

struct cell {
    const char *text;
    GTimeZone *zone;
    void *target;
    GError **error;
};

struct column {
    const char *name;
    bool (*read)(const struct cell *cell); /* NULL: a result of a replay, which is not read back */
    size_t offset;
};

static bool read_text(const struct cell *cell)
{
    *(const char **)cell->target = csv_unguarded(cell->text);
    return true;
}

static bool is_one_of(const char *list, const char *text)
{
    char word[24];
    if (g_strlcpy(word, text, sizeof word) >= sizeof word)
        return false;
    for (char *c = word; *c; c++)
        *c = g_ascii_tolower(*c);
    return text_list_has(list, word);
}

static bool read_instant(const struct cell *cell)
{
    return is_one_of("none,unknown", cell->text) ||
           instant_parse(cell->text, cell->zone, cell->target, cell->error);
}

static bool read_time_limit(const struct cell *cell)
{
    return is_one_of("partition_limit", cell->text) ||
           duration_parse(cell->text, 1, cell->target, cell->error);
}

static bool read_runtime(const struct cell *cell)
{
    return duration_parse(cell->text, 1, cell->target, cell->error) &&
           (*(int64_t *)cell->target != TIME_NEVER || failure(cell->error, "a run must end"));
}

static bool read_memory(const struct cell *cell)
{
    return size_parse(cell->text, cell->target, cell->error);
}

/* Data frames write whole numbers as `4.0`. `4.000` may mean four thousand, and is refused. */
static bool read_integer(const struct cell *cell, int64_t min)
{
    const char *point = strchr(cell->text, '.');
    g_autofree char *whole = point && text_list_has(".0,.00", point)
                                 ? g_strndup(cell->text, (gsize)(point - cell->text))
                                 : NULL;
    int64_t number = 0;
    if (!text_to_integer(whole ? whole : cell->text, min, INT32_MAX, &number, cell->error))
        return false;
    *(int32_t *)cell->target = (int32_t)number;
    return true;
}

static bool read_count(const struct cell *cell)
{
    return read_integer(cell, 0);
}

static bool read_nice(const struct cell *cell)
{
    return read_integer(cell, -INT32_MAX);
}

static bool read_yes_or_no(const struct cell *cell)
{
    *(bool *)cell->target = is_one_of("yes,y,true,1", cell->text);
    return *(bool *)cell->target || is_one_of("no,n,false,0", cell->text) ||
           failure(cell->error, "`%s` is neither yes nor no", cell->text);
}

static bool read_hint(const struct cell *cell)
{
    *(bool *)cell->target = is_one_of("nomultithread", cell->text);
    return *(bool *)cell->target || is_one_of("multithread", cell->text) ||
           failure(cell->error, "`%s` is neither nomultithread nor multithread", cell->text);
}

static bool read_dependency(const struct cell *cell)
{
    g_autoptr(DependencyList) list = dependency_parse(cell->text, cell->error);
    return list && read_text(cell);
}

static bool read_state(const struct cell *cell)
{
    /* Slurm writes `CANCELLED by 1234`, and a `+` where it cut that short. */
    char word[24];
    g_strlcpy(word, cell->text, MIN(sizeof word, strcspn(cell->text, " +") + 1));
    enum job_state *state = cell->target;
    if (is_one_of("boot_fail,deadline", word))
        *state = JOB_FAILED;
    else if (is_one_of("canceled", word))
        *state = JOB_CANCELLED;
    else if (!job_state_parse(word, state))
        return failure(cell->error, "`%s` is not a state such as COMPLETED, FAILED or CANCELLED",
                       cell->text);
    return true;
}

#define AT(member) offsetof(struct job_record, member)

static const struct column columns[] = {
    {"id", read_text, AT(id)},
    {"name", read_text, AT(name)},
    {"user", read_text, AT(user)},
    {"groups", read_text, AT(groups)},
    {"account", read_text, AT(account)},
    {"partition", read_text, AT(partition)},
    {"qos", read_text, AT(qos)},
    {"tag", read_text, AT(tag)},
    {"reservation", read_text, AT(reservation)},
    {"submit", read_instant, AT(submit_s)},
    {"begin", read_instant, AT(begin_s)},
    {"eligible", read_instant, AT(eligible_s)},
    {"start", read_instant, AT(start_s)},
    {"end", read_instant, AT(end_s)},
    {"runtime", read_runtime, AT(runtime_s)},
    {"time_limit", read_time_limit, AT(time_limit_s)},
    {"cpus", read_count, AT(cpus)},
    {"gpus", read_count, AT(gpus)},
    {"gpu_type", read_text, AT(gpu_type)},
    {"memory", read_memory, AT(memory_mib)},
    {"nodes", read_count, AT(nodes)},
    {"features", read_text, AT(features)},
    {"licenses", read_text, AT(licenses)},
    {"nice", read_nice, AT(nice)},
    {"hint", read_hint, AT(cpu_per_core)},
    {"exclusive", read_yes_or_no, AT(exclusive)},
    {"interactive", read_yes_or_no, AT(interactive)},
    {"dependency", read_dependency, AT(dependency)},
    {"state", read_state, AT(state)},
    {"node_list"},
    {"reason"},
    {"billing"},
    {"charge"},
    {"money"},
};

const struct column *column_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (strcmp(columns[i].name, name) == 0)
            return &columns[i];
    return NULL;
}

const char *column_name(const struct column *column)
{
    return column->name;
}

const char *column_nearest(const char *name)
{
    const char *names[G_N_ELEMENTS(columns) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        names[i] = columns[i].name;
    return text_nearest(name, names);
}

bool column_read(const struct column *column, const char *cell, GTimeZone *zone,
                 struct job_record *record, GError **error)
{
    if (!column->read ||
        column->read(&(struct cell){cell, zone, (char *)record + column->offset, error}))
        return true;
    g_prefix_error(error, "%s: ", column->name);
    return false;
}
