#include "base/size.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/slurm_compat/jobs.h"

#include <inttypes.h>

static char *clock_of(double time_s)
{
    g_autoptr(Json) value = json_real(time_s);
    GString *text = g_string_new("");
    append_value(text, AS_CLOCK, value, 0);
    return g_string_free(text, FALSE);
}

static char *size_of(double size_mib)
{
    return size_mib < MIB_PER_GIB ? g_strdup_printf("%.2f MB", size_mib)
                                  : g_strdup_printf("%.2f GB", size_mib / MIB_PER_GIB);
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_use(const json_t *job)
{
    double cpu_s = json_number_at(job, "cpu_time_s");
    double held_s = json_number_at(job, "cpu_elapsed_s");
    double peak_mib = json_number_at(job, "peak_memory_mib");
    g_autofree char *used = clock_of(cpu_s);
    g_autofree char *held = clock_of(held_s);
    g_autofree char *elapsed = clock_of(json_number_at(job, "elapsed_s"));
    g_autofree char *peak = size_of(peak_mib);
    g_autofree char *memory = size_of(json_number_at(job, "memory_mib"));
    print_line("CPU Utilized: %s", used);
    print_line("CPU Efficiency: %.2f%% of %s core-walltime", percent(cpu_s, held_s), held);
    print_line("Job Wall-clock time: %s", elapsed);
    print_line("Memory Utilized: %s", peak);
    print_line("Memory Efficiency: %.2f%% of %s",
               percent(peak_mib, json_number_at(job, "memory_mib")), memory);
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    if (!line->operands[0] || line->operands[1])
        return slurm_error("name one job, as in `seff 15`");
    g_autoptr(Json) job = client_call(NULL, "show", job_argument(line->operands[0]), &error);
    if (!job)
        return slurm_fail(error);
    if (json_object_get(job, "tasks"))
        return slurm_error("job %s is an array; name one of its tasks", line->operands[0]);
    g_autoptr(Json) jobs = json_pack("[O]", job);
    jobs_describe(jobs, 0);
    print_line("Job ID: %" PRId64, json_integer_at(job, "id"));
    print_line("Cluster: " CLUSTER_NAME);
    print_line("User/Group: %s/%s", json_text_at(job, "user"), json_text_at(job, "group_name"));
    if (value_at(job, "exit_code"))
        print_line("State: %s (exit code %" PRId64 ")", json_text_at(job, "state"),
                   json_integer_at(job, "exit_code"));
    else
        print_line("State: %s", json_text_at(job, "state"));
    print_line("Cores: %" PRId64, json_integer_at(job, "cpus"));
    if (value_at(job, "cpu_time_s"))
        print_use(job);
    else
        print_line(
            "Efficiency is known once a job has run and ended; `mete top` shows running ones.");
    return 0;
}

const struct slurm_command slurm_seff = {
    .name = "seff",
    .operands = "ID",
    .summary = "Show how much of its CPUs and memory a job used",
    .example = "seff 15",
    .options = (const struct slurm_option[]){{0}},
    .run = run,
};
