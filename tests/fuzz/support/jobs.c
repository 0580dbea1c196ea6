#include "fuzz/support/jobs.h"

#include "formats/job_csv.h"
#include "formats/swf_writer.h"

void convert_jobs(const uint8_t *data, size_t size)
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
}

void convert_jobs_after(const char *first_line, const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new(first_line);
    g_string_append_len(g_string_append_c(text, '\n'), (const char *)data, (gssize)size);
    convert_jobs((const uint8_t *)text->str, text->len);
}
