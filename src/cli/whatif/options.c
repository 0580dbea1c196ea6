#include "cli/whatif/options.h"

#include "base/text.h"
#include "os/allocator.h"
#include "replay/groups.h"

void variation_flags_clear(struct variation_flags *flags)
{
    g_free(flags->cpus);
    g_free(flags->machine);
    g_free(flags->load);
    g_free(flags->accuracy);
}

bool count_from_flag(const char *option, const char *text, int32_t max, int32_t *value,
                     GError **error)
{
    int64_t count = *value;
    if (text && !text_to_integer(text, 1, max, &count, NULL))
        return usage_failure(error, "%s: `%s` is not a whole number from 1 to %d", option, text,
                             max);
    *value = (int32_t)count;
    return true;
}

bool number_from_flag(const char *option, const char *text, double min, double max, double *value,
                      GError **error)
{
    return !text || (text_to_ratio(text, value, NULL) && *value >= min && *value <= max) ||
           usage_failure(error, "%s: `%s` is not a number from %g to %g", option, text, min, max);
}

bool variation_from_flags(const struct variation_flags *flags, struct variation *variation,
                          GError **error)
{
    *variation = (struct variation){.machine = flags->machine};
    if (flags->cpus && flags->machine)
        return usage_failure(error, "--cpus and --machine both give the cluster; choose one");
    return count_from_flag("--cpus", flags->cpus, NODE_CPUS_MAX, &variation->pool_cpus, error) &&
           number_from_flag("--load", flags->load, 0.01, 100, &variation->load, error) &&
           number_from_flag("--accuracy", flags->accuracy, 0.01, 1, &variation->accuracy, error);
}

bool workers_from_flag(const char *text, struct workers *workers, GError **error)
{
    allocator_grow_in_large_steps();
    return count_from_flag("--jobs", text, WORKERS_MAX, &workers->count, error);
}

bool group_kinds_from_flag(GStrv lists, unsigned *kinds, GError **error)
{
    g_autofree char *joined = lists ? g_strjoinv(",", lists) : g_strdup("");
    g_auto(GStrv) names = g_strsplit(joined, ",", -1);
    for (char **name = names; *name; name++) {
        enum group_kind kind = 0;
        while (kind < GROUP_KIND_COUNT && g_ascii_strcasecmp(*name, group_kind_name(kind)) != 0)
            kind++;
        if (kind == GROUP_KIND_COUNT)
            return usage_failure(error, "--by: `%s` is not user, account, qos, partition or size",
                                 *name);
        *kinds |= 1U << kind;
    }
    return true;
}

void warn_of_flat_pool(void)
{
    command_warn("a flat pool has only CPUs, so jobs' GPUs, gres, features, exclusive nodes, and "
                 "partitions or QOS that the policy lacks are ignored; to keep them, use a "
                 "policy with `nodes`");
}
