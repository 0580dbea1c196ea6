/* qsub's words, one a line, and after an empty line its script; and each word as a job's id. */
#include "formats/job_files.h"
#include "formats/json.h"
#include "formats/pbs_values.h"
#include "formats/submission_json.h"
#include "formats/submit_options.h"
#include "fuzz/support/input.h"

static void read_id(const char *word)
{
    g_autofree char *own = pbs_id_parse(word, false);
    g_autofree char *any = pbs_id_parse(word, true);
    g_assert(!own || g_strcmp0(own, any) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_auto(GStrv) halves = g_strsplit(text, "\n\n", 2);
    g_auto(GStrv) words = g_strsplit(halves[0] ? halves[0] : "", "\n", -1);
    for (char **word = words; *word; word++)
        read_id(*word);
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) job = submission_new();
    job->script = halves[0] && halves[1] ? halves[1] : "true";
    job->directory = "/work";
    job->environment = (const char *[]){"HOME=/", "PATH=/bin", NULL};
    g_autoptr(GError) error = NULL;
    int used = 0;
    bool is_read = submit_options_read_qsub_words(options, words, &used, &error) &&
                   submit_options_read_script(options, job->script, "job.sh", &error);
    if (is_read)
        submit_options_add_qsub_defaults(options, job);
    if (!is_read || !submit_options_apply(options, job, 1800000000, zone, &error)) {
        g_assert(error);
        return 0;
    }
    g_autoptr(Json) sent = submission_to_json(job);
    g_autoptr(Submission) received = submission_from_json(sent, &error);
    if (received)
        g_free(job_file_path(received, STREAM_ERROR, &(struct job_label){.id = 7}));
    return 0;
}
