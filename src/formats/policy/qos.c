/* `qos`. */
#include "formats/policy/reader.h"

#include <string.h>

static bool read_balance(struct reader *reader, const struct tree *value, void *target)
{
    int index = 0;
    *(bool *)target = true;
    return read_choice(reader, value, (const char *[]){"negative", NULL}, &index);
}

static bool read_auto(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"min_cpus", read_count, offsetof(struct qos_auto, min_cpus)},
        {"max_cpus", read_count, offsetof(struct qos_auto, max_cpus)},
        {"partition", read_partition_names, offsetof(struct qos_auto, partitions)},
        {"balance", read_balance, offsetof(struct qos_auto, negative_balance)},
        {0},
    };
    struct qos_auto *automatic = target;
    *automatic = (struct qos_auto){.given = true, .max_cpus = NO_MAXIMUM};
    if (!read_fields(reader, value, fields, automatic))
        return false;
    if (value->children->len == 0)
        return reject(reader, value, "it needs a condition, such as {max_cpus: 0}");
    if (strcmp(value->parent->key, "normal") == 0)
        return reject(reader, value, "`normal` is the last default, so it cannot have `auto`");
    return automatic->min_cpus <= automatic->max_cpus ||
           reject(reader, value, "`min_cpus` is more than `max_cpus`");
}

static bool read_flag(struct reader *reader, const struct tree *value, unsigned *flags)
{
    /* In the order of enum qos_flag's bits. */
    static const char *const words[] = {"run_now",    "next_to_run",   "no_backfill",
                                        "no_booking", "reserved_only", NULL};
    int index = 0;
    if (!read_choice(reader, value, words, &index))
        return false;
    *flags |= 1U << index;
    return true;
}

static bool read_flags(struct reader *reader, const struct tree *value, void *target)
{
    if (value->kind == TREE_TEXT)
        return read_flag(reader, value, target);
    if (!expect_kind(reader, value, TREE_LIST))
        return false;
    tree_foreach (child, value)
        if (!read_flag(reader, child, target))
            return false;
    return true;
}

static bool read_on_preempt(struct reader *reader, const struct tree *value, void *target)
{
    int index = 0;
    bool ok = read_choice(reader, value, (const char *[]){"requeue", "cancel", NULL}, &index);
    *(bool *)target = index == 1;
    return ok;
}

static bool read_one_qos(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"priority", read_amount, offsetof(struct qos, priority)},
        {"boost", read_number, offsetof(struct qos, boost)},
        {"usage_factor", read_amount, offsetof(struct qos, usage_factor)},
        {"charge_factor", read_amount, offsetof(struct qos, charge_factor)},
        {"allow", read_selector, offsetof(struct qos, allow)},
        {"auto", read_auto, offsetof(struct qos, automatic)},
        {"flags", read_flags, offsetof(struct qos, flags)},
        {"preempts", read_qos_names, offsetof(struct qos, preempts)},
        {"on_preempt", read_on_preempt, offsetof(struct qos, cancel_on_preempt)},
        {"grace", read_duration, offsetof(struct qos, grace_s)},
        {0},
    };
    struct qos *qos = target;
    *qos = qos_default(policy_keep(reader->policy, value->key));
    return read_fields(reader, value, fields, qos) &&
           (qos->grace_s != TIME_NEVER ||
            reject(reader, tree_child(value, "grace"), "a grace must have an end"));
}

bool read_qos(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    policy->qos =
        read_entries(reader, value, TREE_MAP, sizeof(struct qos), read_one_qos, &policy->qos_count);
    if (!policy->qos)
        return false;
    if (!tree_child(value, "normal"))
        policy->qos[policy->qos_count++] = qos_default("normal");
    policy_index(policy);
    return true;
}
