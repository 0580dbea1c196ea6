#include "cli/slurm_compat/steps/job_variables.h"

#include "base/text.h"
#include "model/gres.h"
#include "os/devices.h"

static const char *text_of(const char *name)
{
    return g_getenv(name) ? g_getenv(name) : "";
}

bool is_inside_job(void)
{
    return g_getenv("METE_JOB_ID") && g_getenv("SLURM_JOB_ID");
}

int64_t job_variable(const char *name, int64_t if_absent)
{
    int64_t value = 0;
    return text_to_integer(text_of(name), 0, INT64_MAX, &value, NULL) ? value : if_absent;
}

bool is_job_variable(const char *entry)
{
    static const char *const prefixes[] = {
        "SLURM_",      "SLURMD_",           "METE_",  "CUDA_VISIBLE", "ROCR_VISIBLE",
        "HIP_VISIBLE", "CUDA_DEVICE_ORDER", "TMPDIR="};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(entry, prefixes[i]))
            return true;
    return false;
}

char *job_list_at(const char *name, const GArray *places)
{
    g_auto(GStrv) items = g_strsplit(text_of(name), ",", -1);
    guint count = g_strv_length(items);
    GString *list = g_string_new("");
    for (guint i = 0; i < places->len; i++)
        if (g_array_index(places, guint, i) < count)
            g_string_append_printf(list, "%s%s", list->len ? "," : "",
                                   items[g_array_index(places, guint, i)]);
    return g_string_free(list, FALSE);
}

/* METE_GRES has those of one node in their order, and every node of a job has the same. */
GArray *job_gpus_of_type(const char *type)
{
    g_autoptr(GArray) held = gres_parse(text_of("METE_GRES"), NULL);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(int32_t));
    int64_t total = held && gres_gpus_in(held) > 0 ? job_variable("METE_GPUS", 0) : 0;
    for (int32_t place = 0; place < total;) {
        gres_foreach (item, held) {
            int64_t count = gres_is_of(item->name, RESOURCE_GPU_NAME) ? item->count : 0;
            for (; count > 0 && place < total; count--, place++)
                if (!type || g_strcmp0(gres_type(item->name), type) == 0)
                    g_array_append_val(places, place);
        }
    }
    return places;
}

/* The job may have more real CPUs than it counts, as threads, or on a declared machine fewer. */
GArray *job_real_cpus(const int32_t *places, guint count)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(int32_t));
    const char *cursor = text_of("METE_CPU_LIST");
    for (int32_t cpu; number_list_next(&cursor, &cpu);)
        g_array_append_val(all, cpu);
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int32_t));
    int64_t each = MAX(all->len / MAX(job_variable("METE_CPUS", 1), 1), 1);
    for (guint i = 0; all->len > 0 && i < count; i++)
        for (int64_t at = places[i] * each; at < (places[i] + 1) * each; at++)
            g_array_append_val(cpus, g_array_index(all, int32_t, at % all->len));
    return cpus;
}
