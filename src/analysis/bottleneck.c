/* What the cluster was shortest of. */
#include "analysis/parts.h"

/* Of the waiting of eligible jobs. With less, more of it would hardly have helped. */
#define BOTTLENECK_SHARE_MIN 0.1

/* The resource of which the jobs held the largest share, if there are two to compare. */
static const char *fullest_of(const json_t *totals)
{
    int known = 0;
    enum held fullest = HELD_CPUS;
    for (enum held held = 0; held < HELD_COUNT; held++) {
        double share = json_number_at(totals, held_keys[held].utilization);
        known += share > 0;
        if (share > json_number_at(totals, held_keys[fullest].utilization))
            fullest = held;
    }
    return known > 1 ? held_keys[fullest].name : NULL;
}

/* The type that jobs ran on after the most waiting for such nodes; NULL if none is known. */
static const char *most_awaited_node_type(const json_t *totals)
{
    const json_t *types = json_object_get(json_object_get(totals, "by"), "node_type");
    const char *name = NULL;
    double longest_s = 0;
    for (size_t i = 0; i < json_array_size(types); i++) {
        const json_t *type = json_array_get(types, i);
        double wait_s =
            json_number_at(json_object_get(type, "causes"), wait_cause_name(WAIT_NODE_TYPE));
        name = wait_s > longest_s ? json_text_at(type, "name") : name;
        longest_s = MAX(longest_s, wait_s);
    }
    return name;
}

static void put_most_awaited(const json_t *causes, json_t *out)
{
    const char *name = wait_cause_name(WAIT_NODE_TYPE);
    double longest_s = json_number_at(causes, name);
    for (enum held held = 0; held < HELD_COUNT; held++) {
        double wait_s = json_number_at(causes, wait_cause_name(held_keys[held].cause));
        name = wait_s > longest_s ? held_keys[held].name : name;
        longest_s = MAX(longest_s, wait_s);
    }
    double total_s = 0;
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        total_s += json_number_at(causes, wait_cause_name(cause));
    double eligible_s = total_s - json_number_at(causes, wait_cause_name(WAIT_NOT_ELIGIBLE));
    bool is_telling = ratio(longest_s, eligible_s) >= BOTTLENECK_SHARE_MIN;
    json_put_text(out, "bottleneck", is_telling ? name : NULL);
    if (is_telling)
        json_put_figure(out, "bottleneck_share", longest_s / total_s);
    if (is_telling && name == wait_cause_name(WAIT_NODE_TYPE))
        json_put_text(out, "bottleneck_node_type", most_awaited_node_type(out));
}

void add_bottleneck(json_t *out)
{
    const json_t *causes = json_object_get(out, "causes");
    if (causes)
        put_most_awaited(causes, out);
    else
        json_put_text(out, "bottleneck", fullest_of(out));
}
