#include "analysis/census.h"

#include "analysis/ranks.h"
#include "base/calendar.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

const char *dimension_name(enum dimension dimension)
{
    static const char *const names[] = {"user", "account", "partition", "qos",
                                        "tag",  "month",   "year"};
    return names[dimension];
}

struct census *census_new(const struct question *question)
{
    struct census *census = g_new0(struct census, 1);
    census->question = *question;
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        names_init(&census->names[by]);
    names_init(&census->families);
    return census;
}

void census_free(struct census *census)
{
    if (!census)
        return;
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        names_release(&census->names[by]);
    names_release(&census->families);
    g_free(census->rows);
    g_free(census);
}

bool census_is_personal(const struct census *census)
{
    const char *users = census->question.filters[BY_USER];
    return users && !strchr(users, ',');
}

/* FNV-1a. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

/* `relax_07` and `relax_8` are both `relax_#`. */
static uint32_t family_of(struct census *census, const char *name)
{
    char family[80];
    size_t length = 0;
    for (; name && *name && length + 1 < sizeof family; name++) {
        if (!g_ascii_isdigit(*name))
            family[length++] = *name;
        else if (!g_ascii_isdigit(name[1]))
            family[length++] = '#';
    }
    family[length] = '\0';
    return names_number(&census->families, family);
}

static void name_row(struct census *census, struct row *row, const struct job_record *record)
{
    const char *tag = record->tag ? record->tag : tagger_tag(census->question.tagger, record->name);
    const char *texts[FILTER_COUNT] = {record->user, record->account, record->partition,
                                       record->qos, tag};
    row->matches = true;
    for (enum dimension by = 0; by < FILTER_COUNT; by++) {
        const char *filter = census->question.filters[by];
        row->names[by] = names_number(&census->names[by], texts[by]);
        if (filter && !(texts[by] && text_list_has(filter, texts[by])))
            row->matches = false;
    }
    if (row->matches && (row->accuracy == ACCURACY_OVERSTAYER || census_is_personal(census)))
        row->family = family_of(census, record->name);
    census->fields |= tag ? FIELD_TAG : 0;
}

static void time_row(struct row *row, const struct job_record *record)
{
    bool has_submit = record->submit_s != TIME_NONE;
    row->submit_s = record->submit_s;
    row->start_s = record->start_s;
    row->runtime_s = record->runtime_s;
    if (!row->ran) {
        row->start_s = has_submit ? record->submit_s : record->end_s;
        row->runtime_s = has_submit ? MAX(0, record->end_s - record->submit_s) : 0;
    }
    row->limit_s = record->time_limit_s <= INT32_MAX ? (int32_t)record->time_limit_s : 0;
    int64_t eligible_s = record->eligible_s != TIME_NONE ? record->eligible_s : record->begin_s;
    row->held_s = has_submit && eligible_s != TIME_NONE
                      ? (int32_t)CLAMP(eligible_s - record->submit_s, 0, INT32_MAX)
                      : -1;
}

struct row *census_add(struct census *census, const struct job_record *record)
{
    if (census->count == census->capacity) {
        census->capacity = MAX(1024, 2 * census->capacity);
        census->rows = g_renew(struct row, census->rows, census->capacity);
    }
    struct row *row = &census->rows[census->count++];
    *row = (struct row){
        .cpus = MAX(0, record->allocated_cpus),
        .gpus = record->allocated_gpus,
        .accuracy = ACCURACY_UNKNOWN,
        .ran = job_record_ran(record),
        .unfinished = job_record_unfinished(record),
        .interrupted = job_record_interrupted(record),
    };
    time_row(row, record);
    if (row->ran && !row->unfinished && row->limit_s > 0)
        row->accuracy = accuracy_classify(&census->question.accuracy, row->runtime_s, row->limit_s,
                                          record->state == JOB_TIMEOUT);
    name_row(census, row, record);
    row->job_key = hash_text((uint64_t)row->names[BY_USER] << 32 | 1, record->id);
    census->fields |= job_record_fields(record);
    return row;
}

int64_t row_last_s(const struct row *row)
{
    return row->start_s == TIME_NONE ? row->submit_s : row->start_s + row->runtime_s;
}

int64_t row_start_s(const struct row *row)
{
    return row->ran ? row->start_s : TIME_NONE;
}

static bool is_later_run(const struct row *row, const struct row *other)
{
    if (row->interrupted != other->interrupted)
        return other->interrupted;
    return row_last_s(row) != row_last_s(other) ? row_last_s(row) > row_last_s(other) : row > other;
}

/* A run that was cut short says nothing of how well its owner judged the limit. */
static void mark_runs_that_ran_again(struct census *census)
{
    g_autoptr(GHashTable) last_runs = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct row *end = census->rows + census->count;
    for (struct row *row = census->rows; row < end; row++)
        if (row->interrupted)
            g_hash_table_insert(last_runs, &row->job_key, row);
    if (g_hash_table_size(last_runs) == 0)
        return;
    for (struct row *row = census->rows; row < end; row++) {
        const struct row *last = g_hash_table_lookup(last_runs, &row->job_key);
        if (last && is_later_run(row, last))
            g_hash_table_insert(last_runs, &row->job_key, row);
    }
    for (struct row *row = census->rows; row < end; row++) {
        row->ran_again = row->interrupted && g_hash_table_lookup(last_runs, &row->job_key) != row;
        row->accuracy = row->ran_again ? ACCURACY_UNKNOWN : row->accuracy;
    }
}

/* Numbers the month and year of each day once. */
static void date_row(struct census *census, struct row *row, GHashTable *rows_by_day)
{
    void *day = GSIZE_TO_POINTER(calendar_day(row_last_s(row), census->setting.zone));
    const struct row *same_day = g_hash_table_lookup(rows_by_day, day);
    if (same_day) {
        row->names[BY_MONTH] = same_day->names[BY_MONTH];
        row->names[BY_YEAR] = same_day->names[BY_YEAR];
        return;
    }
    struct instant_text date = instant_format(row_last_s(row), census->setting.zone);
    date.text[strlen("2026-03")] = '\0';
    row->names[BY_MONTH] = names_number(&census->names[BY_MONTH], date.text);
    date.text[strlen("2026")] = '\0';
    row->names[BY_YEAR] = names_number(&census->names[BY_YEAR], date.text);
    g_hash_table_insert(rows_by_day, day, row);
}

void census_close(struct census *census, const struct census_setting *setting)
{
    census->setting = *setting;
    if (census->count == 0)
        return;
    mark_runs_that_ran_again(census);
    bool has_period = setting->from_s != TIME_NONE || setting->until_s != TIME_NEVER;
    g_autoptr(GHashTable) rows_by_day = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < census->count; i++) {
        struct row *row = &census->rows[i];
        int64_t last_s = row_last_s(row);
        bool is_dated = last_s != TIME_NONE;
        row->selected =
            row->matches &&
            (is_dated ? last_s >= setting->from_s && last_s < setting->until_s : !has_period);
        if (row->selected && is_dated)
            date_row(census, row, rows_by_day);
    }
}

uint32_t *census_names(const struct census *census, enum dimension dimension)
{
    uint32_t *numbers = g_new(uint32_t, census->count);
    for (size_t i = 0; i < census->count; i++)
        numbers[i] = census->rows[i].names[dimension];
    return numbers;
}

double *census_measure(const struct census *census, double (*measure)(const struct row *row))
{
    double *values = g_new(double, census->count);
    for (size_t i = 0; i < census->count; i++)
        values[i] = census->rows[i].selected ? measure(&census->rows[i]) : NAN;
    return values;
}

struct row_order census_order(const struct census *census, int64_t (*time_of)(const struct row *))
{
    struct timed_index *items = g_new(struct timed_index, census->count);
    size_t count = 0;
    for (size_t i = 0; i < census->count; i++) {
        int64_t time_s = time_of(&census->rows[i]);
        if (time_s != TIME_NONE)
            items[count++] = (struct timed_index){time_s, (uint32_t)i};
    }
    return (struct row_order){indices_by_time(items, count), count};
}

double row_wait_s(const struct row *row)
{
    if (row->ran_again || row_start_s(row) == TIME_NONE || row->submit_s == TIME_NONE)
        return NAN;
    return (double)MAX(0, row->start_s - row->submit_s);
}

double row_eligible_wait_s(const struct row *row)
{
    double wait_s = row_wait_s(row);
    return row->held_s < 0 || isnan(wait_s) ? NAN : MAX(0, wait_s - row->held_s);
}

double row_lost_cpu_hours(const struct row *row, int64_t checkpoint_s)
{
    if (row->accuracy != ACCURACY_OVERSTAYER)
        return 0;
    return (double)row->cpus * (double)MIN(row->runtime_s, checkpoint_s) / HOUR_S;
}
