/* PBS's -l, but for the insides of chunks. */
#include "base/text.h"
#include "formats/pbs/site.h"
#include "formats/submit/pbs.h"

#include <inttypes.h>
#include <string.h>

/* [[[DD:]HH:]MM:]SS */
static bool put_walltime(const struct pbs_line *line, const char *value, GError **error)
{
    static const int64_t units_s[] = {1, MINUTE_S, HOUR_S, DAY_S};
    g_auto(GStrv) fields = g_strsplit(value, ":", -1);
    size_t count = g_strv_length(fields);
    int64_t total_s = 0;
    bool valid = count > 0 && count <= G_N_ELEMENTS(units_s);
    for (size_t i = 0; valid && i < count; i++) {
        int64_t number = 0;
        valid = text_to_integer(fields[i], 0, INT32_MAX, &number, NULL);
        total_s += number * units_s[count - 1 - i];
    }
    g_autofree char *limit = g_strdup_printf("%" PRId64 "s", total_s);
    return valid ? pbs_put(line, OPTION_TIME, limit)
                 : failure(error, "`%s` is not a walltime; write HH:MM:SS", value);
}

/* A size with no unit is in bytes here, and in MiB to sbatch, which knows no words. */
char *pbs_size_for_sbatch(const char *value)
{
    const char *unit = value + strspn(value, "0123456789");
    int64_t size_mib = 0;
    if (strpbrk(unit, "wW") && pbs_size_parse(value, 1, &size_mib, NULL))
        return g_strdup_printf("%" PRId64 "M", MAX(size_mib, 1));
    if (unit == value || (*unit && g_ascii_strcasecmp(unit, "b") != 0))
        return g_strdup(value);
    return g_strdup_printf("%" PRIu64 "K", g_ascii_strtoull(value, NULL, 10) / 1024 + 1);
}

static bool put_size(const struct pbs_line *line, enum submit_option option, const char *value)
{
    g_autofree char *size = pbs_size_for_sbatch(value);
    return pbs_put(line, option, size);
}

static bool put_place(const struct pbs_line *line, const char *value, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    for (char **part = parts; *part; part++) {
        if (text_list_has("excl,exclhost", *part))
            pbs_put(line, OPTION_EXCLUSIVE, "");
        else if (line->options->is_for_qsub &&
                 !text_list_has("free,pack,scatter,vscatter,shared", *part))
            return failure(
                error,
                "place=%s is not supported; write free, pack or scatter, with or without :excl",
                *part);
    }
    return pbs_put(line, OPTION_PLACE, value);
}

static bool read_resource(const struct pbs_line *line, const char *key, const char *value,
                          GError **error)
{
    static const struct {
        const char *keys;
        enum submit_option option;
    } plain[] =
        {
            {"ncpus,mppdepth", OPTION_CPUS_PER_TASK},
            {"procs,size,mppwidth", OPTION_TASKS},
            {"mppnppn", OPTION_TASKS_PER_NODE},
            {"gpus,ngpus", OPTION_GPUS},
            {"partition", OPTION_PARTITION},
            {"qos", OPTION_QOS},
            {"advres", OPTION_RESERVATION},
            {"gres", OPTION_GRES},
            {"software", OPTION_TAG},
        },
      sizes[] = {
          {"mem", OPTION_MEMORY_TOTAL}, {"pmem", OPTION_MEMORY_PER_CPU}, {"file", OPTION_TMP}};
    /* A Cray's `size` counts cores, and a job of none moves data. */
    if (strcmp(key, "size") == 0 && *value && !value[strspn(value, "0")])
        return pbs_put(line, OPTION_CPUS_PER_TASK, "0");
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (text_list_has(plain[i].keys, key))
            return pbs_put(line, plain[i].option, value);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (text_list_has(sizes[i].keys, key))
            return put_size(line, sizes[i].option, value);
    if (strcmp(key, "walltime") == 0)
        return put_walltime(line, value, error);
    if (text_list_has("nodes,select", key)) {
        g_autofree char *pair = g_strconcat(key, "=", value, NULL);
        return pbs_put(line, OPTION_CHUNKS, pair);
    }
    if (strcmp(key, "feature") == 0)
        return pbs_put_more(line, OPTION_CONSTRAINT, "", value, error);
    if (strcmp(key, "place") == 0)
        return put_place(line, value, error);
    if (strcmp(key, "naccesspolicy") == 0)
        return g_ascii_strcasecmp(value, "singlejob") == 0
                   ? pbs_put(line, OPTION_EXCLUSIVE, "")
                   : g_ascii_strcasecmp(value, "shared") == 0 ||
                         failure(error, "naccesspolicy takes singlejob or shared");
    return text_list_has(IGNORED_RESOURCES, key) ||
           failure(error, "-l %s is not supported; " OWN_RESOURCE_ADVICE, key);
}

bool pbs_read_resources(const struct pbs_line *line, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        const char *value = pbs_cut_value(*item);
        if (!read_resource(line, g_strstrip(*item), value ? value : "", error))
            return false;
    }
    return true;
}
