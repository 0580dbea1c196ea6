/* Job files of every format, plain or compressed: read, and written as CSV and SWF. */
#include "formats/job_csv.h"
#include "formats/swf_writer.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *const paths[] = {input_file(data, size), NULL};
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    const struct job_file_options options = {.default_zone = zone, .warn = ignore_warning};
    g_autoptr(GError) error = NULL;
    g_autoptr(JobReader) reader = job_reader_new(paths, &options, &error);
    g_autoptr(SwfWriter) swf = swf_writer_new();
    g_autoptr(GString) row = g_string_new(NULL);
    for (struct job_record record; job_reader_next(reader, &record, &error);) {
        job_csv_put_full_row(g_string_truncate(row, 0), &record);
        swf_writer_add(swf, &record);
    }
    FILE *nowhere = fopen("/dev/null", "we");
    swf_writer_write(swf, job_reader_facts(reader), nowhere);
    fclose(nowhere);
    return 0;
}
