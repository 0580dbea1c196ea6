#include "formats/swf_writer.h"

#include "base/names.h"
#include "base/size.h"
#include "formats/jobs/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define UNKNOWN (-1)
#define NAME_COUNT 5 /* user, group, application, queue and partition */

struct swf_row {
    int64_t id;
    int64_t submit_s;
    int64_t wait_s;
    int64_t runtime_s;
    int64_t time_limit_s;
    int64_t memory_kib; /* for each CPU */
    int32_t cpu_time_s; /* these two also for each CPU */
    int32_t used_memory_kib;
    int32_t allocated_cpus;
    int32_t cpus;
    int32_t status;
    int32_t names[NAME_COUNT];
};

/* Names of one kind. If all are numbers already, they stay as they are. */
struct name_column {
    struct names numbering;
    GArray *own_numbers; /* int64_t, in the order of `numbering`, up to the first that is none */
};

struct swf_writer {
    GArray *rows;
    struct name_column names[NAME_COUNT];
    bool renumbered; /* some ids are not SWF's own */
};

struct swf_writer *swf_writer_new(void)
{
    struct swf_writer *writer = g_new0(struct swf_writer, 1);
    writer->rows = g_array_new(false, false, sizeof(struct swf_row));
    for (int i = 0; i < NAME_COUNT; i++) {
        names_init(&writer->names[i].numbering);
        writer->names[i].own_numbers = g_array_new(false, false, sizeof(int64_t));
    }
    return writer;
}

void swf_writer_free(struct swf_writer *writer)
{
    if (!writer)
        return;
    g_array_unref(writer->rows);
    for (int i = 0; i < NAME_COUNT; i++) {
        names_release(&writer->names[i].numbering);
        g_array_unref(writer->names[i].own_numbers);
    }
    g_free(writer);
}

static int32_t add_name(struct name_column *names, const char *name)
{
    guint index = names_number(&names->numbering, name);
    int64_t number = 0;
    if (index == names->own_numbers->len + 1 && value_is_digits(name, &number) &&
        number <= INT32_MAX && (*name != '0' || !name[1]))
        g_array_append_val(names->own_numbers, number);
    return (int32_t)index;
}

static int32_t number_to_write(const struct name_column *names, int32_t index)
{
    bool all_numbers = names->own_numbers->len + 1 == names_count(&names->numbering);
    return all_numbers && index > 0 ? (int32_t)g_array_index(names->own_numbers, int64_t, index - 1)
                                    : index;
}

static int32_t status_of(const struct job_record *record)
{
    if (job_record_unfinished(record))
        return UNKNOWN;
    if (record->state == JOB_CANCELLED || record->state == JOB_REFUSED)
        return 5;
    return record->state == JOB_COMPLETED;
}

static int64_t positive_or_unknown(int64_t number)
{
    return number > 0 && number != TIME_NEVER ? number : UNKNOWN;
}

static int32_t for_each_cpu(double total, const struct job_record *record)
{
    return total < 0 ? UNKNOWN
                     : (int32_t)MIN(round(total / MAX(record->allocated_cpus, 1)), INT32_MAX);
}

void swf_writer_add(struct swf_writer *writer, const struct job_record *record)
{
    bool waited = record->submit_s != TIME_NONE && record->start_s >= record->submit_s;
    struct swf_row row = {
        .submit_s = record->submit_s != TIME_NONE ? record->submit_s : record->start_s,
        .wait_s = waited ? record->start_s - record->submit_s : UNKNOWN,
        .runtime_s = job_record_ran(record) ? record->runtime_s : UNKNOWN,
        .time_limit_s = positive_or_unknown(record->request.time_limit_s),
        .memory_kib = positive_or_unknown(job_record_memory_mib(record) * 1024 /
                                          MAX(record->request.cpus, 1)),
        .cpu_time_s = for_each_cpu(record->cpu_time_s, record),
        .used_memory_kib = for_each_cpu(record->peak_memory_mib * KIB_PER_MIB, record),
        .allocated_cpus = (int32_t)positive_or_unknown(record->allocated_cpus),
        .cpus = (int32_t)positive_or_unknown(record->request.cpus),
        .status = status_of(record)};
    writer->renumbered |= !record->from_swf || !value_is_digits(record->id, &row.id);
    const char *names[NAME_COUNT] = {
        strcmp(record->request.user, UNKNOWN_USER) == 0 ? NULL : record->request.user,
        record->from_swf ? record->request.groups : record->request.account, record->tag,
        record->request.qos, record->request.partition};
    for (int i = 0; i < NAME_COUNT; i++)
        row.names[i] = names[i] && *names[i] ? add_name(&writer->names[i], names[i]) : UNKNOWN;
    g_array_append_val(writer->rows, row);
}

static int by_submission(const void *a, const void *b)
{
    int64_t a_s = ((const struct swf_row *)a)->submit_s;
    int64_t b_s = ((const struct swf_row *)b)->submit_s;
    return (a_s > b_s) - (a_s < b_s);
}

/* Times that already count from the start of a trace are not shifted. */
static int64_t origin_of(const struct swf_writer *writer, const struct job_file_facts *facts)
{
    for (guint i = 0; i < writer->rows->len && writer->renumbered; i++) {
        int64_t submit_s = g_array_index(writer->rows, struct swf_row, i).submit_s;
        if (submit_s != TIME_NONE)
            return submit_s < FIRST_REAL_DATE_S ? 0 : submit_s;
    }
    return facts->origin_s;
}

void swf_writer_write(struct swf_writer *writer, const struct job_file_facts *facts, FILE *out)
{
    g_array_sort(writer->rows, by_submission); /* stable */
    int64_t origin_s = origin_of(writer, facts);
    fprintf(out, "; Version: 2.2\n; MaxRecords: %u\n; UnixStartTime: %" PRId64 "\n",
            writer->rows->len, origin_s);
    if (facts->zone)
        fprintf(out, "; TimeZoneString: %s\n", g_time_zone_get_identifier(facts->zone));
    if (facts->pool_cpus)
        fprintf(out, "; MaxProcs: %d\n", facts->pool_cpus);
    for (guint i = 0; i < writer->rows->len; i++) {
        const struct swf_row *row = &g_array_index(writer->rows, struct swf_row, i);
        fprintf(out,
                "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %d %d %d %d %" PRId64 " %" PRId64
                " %d",
                writer->renumbered ? i + 1 : row->id,
                row->submit_s == TIME_NONE ? UNKNOWN : row->submit_s - origin_s, row->wait_s,
                row->runtime_s, row->allocated_cpus, row->cpu_time_s, row->used_memory_kib,
                row->cpus, row->time_limit_s, row->memory_kib, row->status);
        for (int kind = 0; kind < NAME_COUNT; kind++)
            fprintf(out, " %d", number_to_write(&writer->names[kind], row->names[kind]));
        fputs(" -1 -1\n", out);
    }
}
