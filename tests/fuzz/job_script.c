/* The #SBATCH and #PBS lines of a script, as far as the request that goes to the scheduler. */
#include "formats/job_files.h"
#include "formats/json.h"
#include "formats/submission_json.h"
#include "formats/submit_options.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *script = input_text(data, size);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) job = submission_new();
    job->script = script;
    job->directory = "/work";
    job->environment = (const char *[]){"HOME=/home/ada", "PATH=/bin", NULL};
    g_autoptr(GError) error = NULL;
    if (!submit_options_read_script(options, script, "job.sh", &error) ||
        !submit_options_apply(options, job, 1800000000, zone, &error)) {
        g_assert(error);
        return 0;
    }
    g_autoptr(Json) sent = submission_to_json(job);
    g_autoptr(Submission) received = submission_from_json(sent, &error);
    if (received)
        g_free(job_file_path(received, STREAM_ERROR, &(struct job_label){.id = 7}));
    return 0;
}
