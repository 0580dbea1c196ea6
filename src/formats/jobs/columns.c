#include "formats/jobs/columns.h"

#include "base/calendar.h"
#include "base/size.h"
#include "base/text.h"
#include "formats/csv.h"
#include "formats/dependency.h"
#include "formats/job_csv.h"
#include "formats/jobs/constraint.h"
#include "model/gres.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#define SPREADSHEET_DAY_OF_1970 25569
/* Unix times in milliseconds, from 2001 to 2286, have so many digits. */
#define MILLISECOND_DIGITS 13

struct cell {
    const struct column *column;
    const char *text;
    struct spelling *spelling;
    struct draft *draft;
    void *target;
    GError **error;
};

static bool read_text(const struct cell *cell)
{
    *(const char **)cell->target =
        cell->spelling->is_sacct ? cell->text : csv_unguarded(cell->text);
    return true;
}

/* The text as a plain number, if it is a number; NULL if it is ambiguous. */
static const char *plain_text(const struct cell *cell, struct plain_number *plain)
{
    const char *text = cell->text;
    return value_make_plain(&text, cell->spelling->decimal_mark, plain, cell->error) ? text : NULL;
}

static bool read_days(const struct cell *cell, int64_t *time_s)
{
    g_autofree char *text = g_strdelimit(g_strdup(cell->text), ",", '.');
    double days = 0;
    if (!text_to_number(text, &days, cell->error))
        return false;
    if (days < 0 || days > (double)DURATION_MAX_S / DAY_S)
        return failure(cell->error, "`%s` is not a count of days", cell->text);
    *time_s = llround(days * DAY_S);
    return true;
}

static bool read_day_number(const struct cell *cell)
{
    int64_t local_s = 0;
    if (!read_days(cell, &local_s))
        return false;
    if (local_s / DAY_S <= SPREADSHEET_DAY_OF_1970)
        return failure(cell->error, "`%s` is a day before 1970", cell->text);
    *(int64_t *)cell->target =
        calendar_instant(local_s / DAY_S - SPREADSHEET_DAY_OF_1970, (int32_t)(local_s % DAY_S),
                         cell->spelling->dates.zone);
    return true;
}

/* The commonest form of a time in CSV, for which all the doubts below are spared. */
static bool read_plain_seconds(const struct cell *cell)
{
    int64_t time_s = 0;
    if (cell->spelling->is_in_days || !value_is_digits(cell->text, &time_s) ||
        time_s > DURATION_MAX_S)
        return false;
    *(int64_t *)cell->target = time_s;
    return true;
}

static bool read_instant(const struct cell *cell)
{
    struct dates *dates = &cell->spelling->dates;
    struct plain_number plain;
    if (read_plain_seconds(cell) || dates_read_usual(dates, cell->text, cell->target) ||
        value_is_absent(cell->text))
        return true;
    if (strcmp(cell->text, "-1") == 0 && cell->column->gives != FIELD_SUBMIT)
        return true;
    if (cell->spelling->is_in_days)
        return read_day_number(cell);
    if (value_has_exponent(cell->text) && strlen(cell->text) < strlen("1.772490600E+09") - 2 &&
        g_ascii_strtod(cell->text, NULL) > FIRST_REAL_DATE_S)
        return failure(cell->error, "`%s` has lost digits; save it as a whole number or a date",
                       cell->text);
    const char *text = plain_text(cell, &plain);
    if (!text)
        return false;
    int64_t *time_s = cell->target;
    if (value_is_digits(text, time_s) && *time_s <= DURATION_MAX_S)
        return true;
    const char *rest = text + strspn(text, "0123456789");
    if (!*rest && rest - text == MILLISECOND_DIGITS) {
        *time_s /= 1000;
        return true;
    }
    if (!*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, "0123456789")]))
        return instant_parse(text, dates->zone, time_s, cell->error);
    return dates_read(dates, cell->text, time_s, cell->error);
}

static bool read_end(const struct cell *cell)
{
    cell->draft->end_is_unknown = *cell->text == 'U' && strcmp(cell->text, "Unknown") == 0;
    return read_instant(cell);
}

static bool read_duration(const struct cell *cell, int64_t bare_unit_s)
{
    if (bare_unit_s == 1 && read_plain_seconds(cell))
        return true;
    if (cell->spelling->is_in_days && bare_unit_s == 1)
        return value_is_absent(cell->text) || read_days(cell, cell->target);
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    return text &&
           (value_is_absent(text) || value_duration(text, bare_unit_s, cell->target, cell->error));
}

/* sacct makes `14-00:00:+` of what is too wide. This reads it to the minute. */
static bool read_cut_duration(const char *text, int64_t *duration_s)
{
    char whole[24];
    size_t length = g_strlcpy(whole, text, sizeof whole);
    if (length + 2 > sizeof whole || whole[length - 1] != '+')
        return false;
    char *hours_end = strchr(whole, ':');
    if (!hours_end || strspn(hours_end + 1, "0123456789") != 2 ||
        hours_end + 7 > whole + sizeof whole)
        return false;
    g_stpcpy(hours_end + 3, ":00");
    return value_duration(whole, 1, duration_s, NULL);
}

static bool read_limit(const struct cell *cell)
{
    cell->draft->limit_is_vague = read_plain_seconds(cell);
    if (cell->draft->limit_is_vague)
        return true;
    cell->draft->limit_is_vague = !strchr(cell->text, '-') &&
                                  strchr(cell->text, ':') == strrchr(cell->text, ':') &&
                                  g_ascii_isdigit(cell->text[strlen(cell->text) - 1]);
    return (g_str_has_suffix(cell->text, "+") && read_cut_duration(cell->text, cell->target)) ||
           read_duration(cell, 1);
}

static bool read_minutes(const struct cell *cell)
{
    return read_duration(cell, MINUTE_S);
}

static bool read_hours(const struct cell *cell)
{
    const char *colon = strchr(cell->text, ':');
    g_autofree char *with_seconds =
        colon && !strchr(colon + 1, ':') ? g_strconcat(cell->text, ":00", NULL) : NULL;
    struct cell whole = *cell;
    whole.text = with_seconds ? with_seconds : cell->text;
    return read_duration(&whole, HOUR_S);
}

static bool check_has_end(const struct cell *cell)
{
    return *(int64_t *)cell->target != TIME_NEVER || failure(cell->error, "it must have an end");
}

static bool read_elapsed(const struct cell *cell)
{
    return read_duration(cell, 1) && check_has_end(cell);
}

static bool read_runtime(const struct cell *cell)
{
    return read_plain_seconds(cell) ||
           (g_str_has_suffix(cell->text, "+") &&
            read_cut_duration(cell->text, &cell->draft->rough_runtime_s)) ||
           read_elapsed(cell);
}

static bool read_runtime_minutes(const struct cell *cell)
{
    return read_minutes(cell) && check_has_end(cell);
}

static bool read_runtime_hours(const struct cell *cell)
{
    return read_hours(cell) && check_has_end(cell);
}

static bool read_runtime_ms(const struct cell *cell)
{
    int64_t time_ms = 0;
    if (!value_is_absent(cell->text) &&
        !text_to_integer(cell->text, 0, DURATION_MAX_S, &time_ms, cell->error))
        return false;
    *(int64_t *)cell->target = value_is_absent(cell->text) ? TIME_NONE : (time_ms + 500) / 1000;
    return true;
}

/* A measure that sacct cut short is as good as absent. */
static bool is_unmeasured(const char *text)
{
    return value_is_absent(text) || text[strlen(text) - 1] == '+';
}

static bool read_cpu_time(const struct cell *cell)
{
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    return text && (is_unmeasured(text) || value_cpu_time(text, cell->target, cell->error));
}

/* With no unit it is in bytes. */
static bool read_bytes(const char *text, double *size_mib, GError **error)
{
    double bytes = 0;
    if (!value_scaled(text, 1024, &bytes, error))
        return false;
    *size_mib = bytes / BYTES_PER_MIB;
    return true;
}

static bool read_task_memory(const struct cell *cell)
{
    return is_unmeasured(cell->text) || read_bytes(cell->text, cell->target, cell->error);
}

static bool read_energy(const struct cell *cell)
{
    *(double *)cell->target = value_energy_j(cell->text);
    return true;
}

/* Copies the value of `name=` in a list of such. */
static bool find_item(const char *list, const char *name, struct plain_number *value)
{
    for (const char *item = list; (item = strstr(item, name)); item++) {
        const char *text = item + strlen(name);
        if (item == list || item[-1] == ',')
            return g_strlcpy(value->text, text, MIN(sizeof value->text, strcspn(text, ",") + 1)) >
                   0;
    }
    return false;
}

static bool read_gpu_percent(const struct cell *cell)
{
    struct plain_number value;
    return !find_item(cell->text, "gres/gpuutil=", &value) || is_unmeasured(value.text) ||
           value_scaled(value.text, 1024, cell->target, cell->error);
}

static bool read_memory_item(const struct cell *cell, double *size_mib)
{
    struct plain_number value;
    return !find_item(cell->text, "mem=", &value) || is_unmeasured(value.text) ||
           read_bytes(value.text, size_mib, cell->error);
}

/* TotalCPU and ConsumedEnergyRaw are finer. */
static bool read_total_usage(const struct cell *cell)
{
    struct step_use *use = &cell->draft->use;
    struct plain_number value;
    if (use->cpu_time_s < 0 && find_item(cell->text, "cpu=", &value))
        (void)value_cpu_time(value.text, &use->cpu_time_s, NULL);
    if (use->energy_j < 0 && find_item(cell->text, "energy=", &value))
        use->energy_j = value_energy_j(value.text);
    return read_gpu_percent(cell) && read_memory_item(cell, &use->peak_memory_mib);
}

/* The mean over the tasks goes before the most of any one. */
static bool read_most_usage(const struct cell *cell)
{
    struct cell rough = *cell;
    rough.target = &cell->draft->task_gpu_percent;
    return (cell->draft->task_gpu_percent >= 0 || read_gpu_percent(&rough)) &&
           read_memory_item(cell, &cell->draft->task_memory_mib);
}

static bool read_constraint(const struct cell *cell)
{
    if (value_is_absent(cell->text) || g_str_has_suffix(cell->text, "+"))
        return true;
    *(const char **)cell->target = features_of_constraint(cell->text, cell->error);
    return *(const char **)cell->target != NULL;
}

static bool read_memory(const struct cell *cell)
{
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    cell->draft->memory_is_bare = g_ascii_isdigit(cell->text[strlen(cell->text) - 1]);
    return text && (value_is_absent(text) || value_size(text, cell->target, cell->error));
}

static bool read_memory_wish(const struct cell *cell)
{
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    return text && (value_is_absent(text) || memory_wish_read(cell->target, text, cell->error));
}

static bool read_count(const struct cell *cell)
{
    int64_t number = 0;
    if (value_is_digits(cell->text, &number))
        return value_count(cell->text, cell->target, cell->error);
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    if (!text || value_is_absent(text))
        return text != NULL;
    /* Nobody gives a count three decimals, so `4.000` may well mean four thousand. */
    if (g_str_has_suffix(text, ".000"))
        return failure(cell->error, "`%s` is ambiguous; write it as a whole number", cell->text);
    return value_count(text, cell->target, cell->error);
}

static bool read_cpus(const struct cell *cell)
{
    cell->draft->has_cpus |= g_ascii_isdigit(*cell->text);
    return read_count(cell);
}

static bool read_allocated_nodes(const struct cell *cell)
{
    cell->draft->got_no_nodes = cell->draft->is_slurms && strcmp(cell->text, "0") == 0;
    return read_count(cell);
}

static bool read_nice(const struct cell *cell)
{
    struct cell size = *cell;
    size.text += *size.text == '-' || *size.text == '+';
    bool valid = read_count(&size);
    *(int32_t *)cell->target *= *cell->text == '-' ? -1 : 1;
    return valid;
}

static bool read_tres(const struct cell *cell)
{
    return tres_read(cell->target, cell->text, cell->error);
}

static bool read_gres(const struct cell *cell)
{
    *(struct counted_gpus *)cell->target = counted_gpus_read(cell->text);
    return true;
}

/* As --gres, or as Slurm shows it: `gres:gpu:a100:2(IDX:0,1),scratch:100`. */
static bool read_own_gres(const struct cell *cell)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    for (const char *text = cell->text; *text; text += *text != '\0') {
        if (*text == '(')
            text = strchrnul(text, ')');
        else
            g_string_append_c(bare, *text);
    }
    if (bare->len > JOB_TEXT_MAX)
        return failure(cell->error, "it is over %d bytes long", JOB_TEXT_MAX);
    g_autoptr(GArray) items =
        gres_parse(value_is_absent(bare->str) ? NULL : bare->str, cell->error);
    if (!items)
        return false;
    g_autofree char *type = NULL;
    g_autofree char *rest = gres_for_request(items, &type);
    /* A row has no room for new text, and a file has few distinct ones. */
    cell->draft->record.request.gres = g_intern_string(rest);
    cell->draft->gres_gpu_type = g_intern_string(type);
    cell->draft->gres_gpus = gres_gpus_in(items);
    return true;
}

static bool read_yes_or_no(const struct cell *cell)
{
    *(bool *)cell->target = value_is_one_of("yes,y,true,1", cell->text);
    return *(bool *)cell->target || value_is_one_of("no,n,false,0", cell->text) ||
           failure(cell->error, "`%s` is neither yes nor no", cell->text);
}

/* Slurm 26.05 says of what. A node that is kept to one user or label is still shared. */
static bool read_exclusive(const struct cell *cell)
{
    *(bool *)cell->target = value_is_one_of("node,topo", cell->text);
    return *(bool *)cell->target || value_is_one_of("user,mcs", cell->text) || read_yes_or_no(cell);
}

static bool read_hint(const struct cell *cell)
{
    *(bool *)cell->target = value_is_one_of("nomultithread", cell->text);
    return *(bool *)cell->target || value_is_one_of("multithread", cell->text) ||
           failure(cell->error, "`%s` is neither nomultithread nor multithread", cell->text);
}

static bool read_dependency(const struct cell *cell)
{
    g_autoptr(DependencyList) list = dependency_parse(cell->text, cell->error);
    return list && read_text(cell);
}

static bool read_state(const struct cell *cell)
{
    cell->draft->has_state = true;
    cell->draft->missed_deadline = *cell->text == 'D' && strcmp(cell->text, "DEADLINE") == 0;
    return value_state(cell->text, cell->target, cell->error);
}

/* Slurm writes `CODE:SIGNAL`. */
static bool read_exit_code(const struct cell *cell)
{
    return value_is_absent(cell->text) || value_exit_code(cell->text, cell->target, cell->error);
}

static bool read_word(const struct cell *cell, const struct job_field *field)
{
    g_auto(GStrv) words = g_strsplit(field->words, ",", -1);
    for (int32_t i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(words[i], cell->text) == 0) {
            *(int32_t *)cell->target = i;
            return true;
        }
    }
    return failure(cell->error, "`%s` is not one of %s", cell->text, field->words);
}

static bool read_real(const struct cell *cell)
{
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    if (!text || value_is_absent(text))
        return text != NULL;
    double number = 0;
    if (!text_to_number(text, &number, cell->error))
        return false;
    if (number < 0 || number > (double)MEASURE_MAX)
        return failure(cell->error, "`%s` is negative, or too large", cell->text);
    *(double *)cell->target = number;
    return true;
}

static bool read_used_cpu_time(const struct cell *cell)
{
    return strchr(cell->text, ':') ? read_cpu_time(cell) : read_real(cell);
}

static bool read_fraction(const struct cell *cell)
{
    struct cell bare = *cell;
    g_autofree char *text = g_strchomp(g_strndup(cell->text, strcspn(cell->text, "%")));
    bare.text = text;
    double *fraction = cell->target;
    if (!read_real(&bare))
        return false;
    if (*fraction > 0 && strchr(cell->text, '%'))
        *fraction /= 100;
    return *fraction <= 1 ||
           failure(cell->error, "`%s` is neither from 0 to 1 nor written with %%", cell->text);
}

static bool read_memory_in(const struct cell *cell, double unit_mib)
{
    double count = 0;
    struct cell number = *cell;
    number.target = &count;
    bool valid = read_real(&number);
    *(int64_t *)cell->target = (int64_t)MIN(ceil(count * unit_mib), (double)SIZE_MAX_MIB);
    return valid;
}

static bool read_gib(const struct cell *cell)
{
    return read_memory_in(cell, MIB_PER_GIB);
}

static bool read_kib(const struct cell *cell)
{
    return read_memory_in(cell, 1.0 / KIB_PER_MIB);
}

static bool read_bare_bytes(const struct cell *cell)
{
    return read_memory_in(cell, 1.0 / BYTES_PER_MIB);
}

static bool read_held_hours(const struct cell *cell)
{
    bool valid = read_real(cell);
    *(double *)cell->target *= HOUR_S;
    return valid;
}

static bool read_field(const struct cell *cell)
{
    const struct job_field *field = cell->column->field;
    if (field->type == AS_TEXT)
        return read_text(cell);
    if (field->type == AS_FLAG)
        return read_yes_or_no(cell);
    if (field->type == AS_REAL)
        return read_real(cell);
    if (field->words)
        return read_word(cell, field);
    struct plain_number plain;
    const char *text = plain_text(cell, &plain);
    if (!text || value_is_absent(text))
        return text != NULL;
    /* Data frames write a whole number with a point. */
    g_autofree char *whole = g_strndup(text, strlen(text) - (g_str_has_suffix(text, ".0") ? 2 : 0));
    int64_t number = 0;
    if (!text_to_integer(whole, field->min, field->max, &number, cell->error))
        return false;
    job_field_set_number(field, &cell->draft->record, number);
    return true;
}

#define AT(member) offsetof(struct draft, member)
#define TRES_FIELDS (FIELD_CPUS | FIELD_GPUS | FIELD_MEMORY | FIELD_NODES)

static const struct column named_columns[] = {
    {"id", "jobid,job,jobnumber,jobno,idjob", read_text, AT(record.id), 0, SHAPE_JOB_ID},
    {"raw_id", "!jobidraw", read_text, AT(record.raw_id)},
    {"name", "jobname", read_text, AT(record.request.name), FIELD_NAME, SHAPE_FREE_TEXT},
    {"user", "username,owner,login,userid,uid,iduser", read_text, AT(record.request.user),
     FIELD_USER},
    {"groups", "group,groupname", read_text, AT(record.request.groups)},
    {"account", "project,accountname,projectname,projectid,allocation", read_text,
     AT(record.request.account), FIELD_ACCOUNT},
    {"partition", "queue,queuename", read_text, AT(record.request.partition), FIELD_PARTITION,
     SHAPE_PARTITIONS},
    {"qos", "", read_text, AT(record.request.qos), FIELD_QOS},
    {"tag", "software,application,app", read_text, AT(record.tag), FIELD_TAG},
    {"wckey", "", read_text, AT(wckey), FIELD_TAG},
    {"comment", "", read_text, AT(comment), FIELD_TAG, SHAPE_FREE_TEXT},
    {"reservation", "", read_text, AT(record.request.reservation)},

    {"submit",
     "submittime,submitted,submission,submissiontime,submitdate,submittedat,timesubmit,"
     "queuedtimestamp,arrival,arrivaltime,ctime",
     read_instant, AT(record.submit_s), FIELD_SUBMIT},
    {"begin", "", read_instant, AT(record.request.begin_s)},
    {"eligible", "eligibletime,timeeligible", read_instant, AT(record.eligible_s), FIELD_ELIGIBLE},
    {"start", "starttime,started,startdate,startedat,timestart,starttimestamp", read_instant,
     AT(record.start_s), FIELD_START},
    {"end", "endtime,ended,enddate,endedat,timeend,endtimestamp,finish,finished,finishtime",
     read_end, AT(record.end_s), FIELD_END},
    {"wait", "waittime,waitseconds,waits,queuewait", read_elapsed, AT(wait_s)},
    {"wait_minutes", "waitmin", read_runtime_minutes, AT(wait_s)},
    {"wait_hours", "waith", read_runtime_hours, AT(wait_s)},
    {"runtime",
     "!elapsedraw,elapsed,elapsedtime,elapseds,runtimeseconds,runtimes,duration,wallclockused,"
     "walltimeused,usedwalltime",
     read_runtime, AT(record.runtime_s), FIELD_RUNTIME},
    {"runtime_minutes", "runtimemin,elapsedminutes,elapsedmin,durationminutes,durationmin",
     read_runtime_minutes, AT(record.runtime_s), FIELD_RUNTIME},
    {"runtime_hours", "runtimeh,elapsedhours,durationhours", read_runtime_hours,
     AT(record.runtime_s), FIELD_RUNTIME},
    {"runtime_ms", "elapsedms,durationms", read_runtime_ms, AT(record.runtime_s), FIELD_RUNTIME},
    {"Suspended", "timesuspended", read_elapsed, AT(suspended_s)},
    {"Planned", "reserved", read_elapsed, AT(eligible_wait_s)},
    {"CPUTimeRAW", "!cputimeraw,!cputime,coreseconds", read_cpu_time, AT(held_cpu_s),
     FIELD_RUNTIME},
    {"cpu_hours", "corehours,usedcorehours", read_held_hours, AT(held_cpu_s), FIELD_RUNTIME},
    {"time_limit",
     "timelimits,limit,wallclockreq,walltimereq,reqwalltime,requestedwalltime,reqtime,"
     "requestedtime,walltimeseconds,walltime",
     read_limit, AT(record.request.time_limit_s), FIELD_TIME_LIMIT},
    {"time_limit_minutes", "!timelimitraw,timelimitmin,limitmin", read_minutes,
     AT(record.request.time_limit_s), FIELD_TIME_LIMIT},
    {"time_limit_hours", "timelimith,limithours,walltimehours", read_hours,
     AT(record.request.time_limit_s), FIELD_TIME_LIMIT},

    {"cpus",
     "ncpus,cpu,cpunum,numcpus,cpucount,cores,ncores,numcores,processors,procs,nprocs,slots",
     read_cpus, AT(plain.cpus), FIELD_CPUS},
    {"gpus", "ngpus,gpu,gpunum,numgpus,gpucount", read_count, AT(plain.gpus), FIELD_GPUS},
    {"nodes", "nnodes,nodenum,numnodes,nodecount", read_count, AT(plain.nodes), FIELD_NODES},
    {"memory", "mem,memmb,memorymb,memorymib", read_memory, AT(plain.memory_mib), FIELD_MEMORY},
    {"memory_gib", "memgb,memgib,memorygb", read_gib, AT(plain.memory_mib), FIELD_MEMORY},
    {"memory_kib", "memkb,memkib,memorykb", read_kib, AT(plain.memory_mib), FIELD_MEMORY},
    {"memory_bytes", "membytes", read_bare_bytes, AT(plain.memory_mib), FIELD_MEMORY},
    {"cpus_per_node", "ppn,corespernode", read_count, AT(cpus_per_node), FIELD_CPUS},
    {"cpus_per_task", "", read_count, AT(cpus_per_task), FIELD_CPUS},
    {"gpus_per_node", "", read_count, AT(gpus_per_node), FIELD_GPUS},
    {"requested_cpus", "!reqcpus,cpusreq,processorsreq,coresreq,coresrequested,numcoresreq",
     read_cpus, AT(requested.cpus), FIELD_CPUS},
    {"requested_gpus", "reqgpus,gpusreq,gpusrequested,numgpusreq", read_count, AT(requested.gpus),
     FIELD_GPUS},
    {"requested_nodes", "!reqnodes,nodesreq,nodesrequested,numnodesreq", read_count,
     AT(requested.nodes), FIELD_NODES},
    {"requested_memory", "memreq,memoryreq", read_memory, AT(requested.memory_mib), FIELD_MEMORY},
    {"allocated_cpus", "!alloccpus,cpusalloc,processorsused,coresused,numcoresalloc", read_cpus,
     AT(allocated.cpus), FIELD_CPUS},
    {"allocated_gpus", "allocgpus,gpusalloc,gpusused,numgpusalloc", read_count, AT(allocated.gpus),
     FIELD_GPUS},
    {"allocated_nodes", "!allocnodes,nodesalloc,nodesused,numnodesalloc", read_allocated_nodes,
     AT(allocated.nodes), FIELD_NODES},
    {"allocated_memory", "memalloc", read_memory, AT(allocated.memory_mib), FIELD_MEMORY},
    {"ReqMem", "!reqmem", read_memory_wish, AT(memory_wish), FIELD_MEMORY},
    {"ReqTRES", "!reqtres", read_tres, AT(requested_tres), TRES_FIELDS, SHAPE_TRES},
    {"AllocTRES", "!alloctres", read_tres, AT(allocated_tres), TRES_FIELDS, SHAPE_TRES},
    {"ReqGRES", "!reqgres", read_gres, AT(requested_gres), FIELD_GPUS, SHAPE_WORDS},
    {"AllocGRES", "!allocgres", read_gres, AT(allocated_gres), FIELD_GPUS, SHAPE_WORDS},

    {"gres", "", read_own_gres, AT(record.request.gres), FIELD_GPUS, SHAPE_WORDS},
    {"gpu_type", "", read_text, AT(record.request.gpu_type)},
    {"features", "", read_text, AT(record.request.features)},
    {"constraints", "constraint", read_constraint, AT(record.request.features), 0, SHAPE_FEATURES},
    {"licenses", "", read_text, AT(record.request.licenses), 0, SHAPE_WORDS},
    {"nice", "", read_nice, AT(record.request.nice)},
    {"hint", "", read_hint, AT(record.request.cpu_per_core)},
    {"exclusive", "", read_exclusive, AT(record.request.exclusive)},
    {"interactive", "", read_yes_or_no, AT(record.interactive)},
    {"dependency", "", read_dependency, AT(record.dependency)},
    /* Beside a `new_status`, `state` holds exit codes. */
    {"state", "newstatus,state,jobstate,status,jobstatus", read_state, AT(record.state),
     FIELD_STATE},
    {"node_list", "hosts,hostlist,exechost", read_text, AT(record.node_list), 0, SHAPE_HOSTS},
    {"reason", "", read_text, AT(record.reason)},
    {"billing", "", read_real, AT(record.billing)},
    {"exit_code", "", read_exit_code, AT(record.exit_code)},

    {"cpu_time_s", "cput,cpuused,usedcputime", read_used_cpu_time, AT(record.cpu_time_s)},
    {"gpu_util", "gpuutilization,gpuutilisation", read_fraction, AT(record.gpu_util)},
    {"TotalCPU", "!totalcpu", read_cpu_time, AT(use.cpu_time_s), .of_steps = true},
    {"UserCPU", "", read_cpu_time, AT(user_cpu_s), .of_steps = true},
    {"SystemCPU", "", read_cpu_time, AT(system_cpu_s), .of_steps = true},
    {"AveCPU", "!avecpu", read_cpu_time, AT(task_cpu_s), .of_steps = true},
    {"MaxRSS", "!maxrss", read_task_memory, AT(task_memory_mib), .of_steps = true},
    {"NTasks", "tasks,numtasks", read_count, AT(tasks), .of_steps = true},
    {"ConsumedEnergyRaw", "!consumedenergyraw,!consumedenergy", read_energy, AT(use.energy_j),
     .of_steps = true},
    {"TRESUsageInTot", "!tresusageintot", read_total_usage, AT(use.gpu_percent), 0, SHAPE_WORDS,
     true},
    {"TRESUsageInAve", "!tresusageinave", read_gpu_percent, AT(task_gpu_percent), 0, SHAPE_WORDS,
     true},
    {"TRESUsageInMax", "!tresusageinmax", read_most_usage, AT(use.peak_memory_mib), 0, SHAPE_WORDS,
     true},

    {"charge", "money,cluster,priority,nodehour"},
    {"work_dir", "submitline,!admincomment,!systemcomment,extra,stdin,stdout,stderr,container",
     .shape = SHAPE_FREE_TEXT},
    {"flags",
     "!tresusageinmaxnode,!tresusageinmaxtask,!tresusageinmin,"
     "!tresusageinminnode,!tresusageinmintask,!tresusageoutave,!tresusageoutmax,"
     "!tresusageoutmaxnode,!tresusageoutmaxtask,!tresusageoutmin,!tresusageoutminnode,"
     "!tresusageoutmintask,!tresusageouttot",
     .shape = SHAPE_WORDS},
};

static bool has_named_column(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(named_columns); i++)
        if (strcmp(named_columns[i].name, name) == 0)
            return true;
    return false;
}

static void *join_columns(void *unused G_GNUC_UNUSED)
{
    GArray *all = g_array_new(true, true, sizeof(struct column));
    for (const struct job_field *const *field = job_csv_further_fields(); *field; field++) {
        struct column column = {(*field)->name, "", read_field, AT(record) + (*field)->offset,
                                .field = *field};
        if (!has_named_column(column.name))
            g_array_append_val(all, column);
    }
    g_array_append_vals(all, named_columns, G_N_ELEMENTS(named_columns));
    return g_array_free(all, false);
}

/* It ends with a column that has no name. */
static const struct column *all_columns(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, join_columns, NULL);
}

/* `Time limit` is `timelimit`, and so is sacct's `Timelimit%20`. */
static void squeeze(const char *text, char *out, size_t size)
{
    size_t length = 0;
    for (; *text && *text != '%' && length + 1 < size; text++)
        if (!strchr(" _-.#()[]\t", *text))
            out[length++] = g_ascii_tolower(*text);
    out[length] = '\0';
}

static struct heading find_alias(const struct column *column, const char *word)
{
    size_t length = strlen(word);
    int rank = 1;
    for (const char *alias = column->aliases; *alias; rank++) {
        bool is_sacct = *alias == '!';
        alias += is_sacct;
        const char *end = strchrnul(alias, ',');
        if ((size_t)(end - alias) == length && memcmp(alias, word, length) == 0)
            return (struct heading){column, rank, is_sacct};
        alias = end + (*end == ',');
    }
    return (struct heading){0};
}

struct heading heading_find(const char *text)
{
    char word[32];
    char name[32];
    squeeze(text, word, sizeof word);
    /* sacct's CPUTime is the time held, but anyone else's `cpu_time` is the time used. */
    if (strcmp(word, "cputime") == 0 && g_ascii_strncasecmp(text, word, strlen(word)) != 0)
        g_strlcpy(word, "cputimes", sizeof word);
    for (const struct column *column = all_columns(); *word && column->name; column++) {
        struct heading heading = find_alias(column, word);
        squeeze(column->name, name, sizeof name);
        if (!heading.column && strcmp(name, word) == 0)
            heading.column = column;
        heading.is_sacct |= g_ascii_strcasecmp(text, "JobID") == 0;
        if (heading.column)
            return heading;
    }
    return (struct heading){0};
}

const char *column_nearest(const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct column *column = all_columns(); column->name; column++)
        g_ptr_array_add(names, (char *)column->name);
    g_ptr_array_add(names, NULL);
    return text_nearest(name, (const char *const *)names->pdata);
}

bool column_read(const struct column *column, const char *text, struct spelling *spelling,
                 struct draft *draft, GError **error)
{
    /* A reader that fails may have written to its target,
     * and a draft has room for this much at each. */
    char before[sizeof(int64_t)];
    char *target = (char *)draft + column->offset;
    memcpy(before, target, sizeof before);
    if (column->read(&(struct cell){column, text, spelling, draft, target, error}))
        return true;
    memcpy(target, before, sizeof before);
    return false;
}
