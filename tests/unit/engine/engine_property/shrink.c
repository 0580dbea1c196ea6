#include "shrink.h"

#include <string.h>

struct test {
    bool (*fails)(const struct scenario *scenario, const void *context);
    const void *context;
};

static bool drop_steps(struct scenario *scenario, struct test test)
{
    int32_t count_before = scenario->step_count;
    for (int32_t i = scenario->step_count - 1; i >= 0; i--) {
        g_autofree struct scenario *smaller = g_memdup2(scenario, sizeof *scenario);
        memmove(&smaller->steps[i], &smaller->steps[i + 1],
                (size_t)(--smaller->step_count - i) * sizeof *smaller->steps);
        if (test.fails(smaller, test.context))
            *scenario = *smaller;
    }
    return scenario->step_count < count_before;
}

/* The end of the line that starts here, and of the lines indented under it. */
static const char *end_of_block(const char *line)
{
    const char *end = strchr(line, '\n') + 1;
    while (*end && strspn(end, " ") > strspn(line, " "))
        end = strchr(end, '\n') + 1;
    return end;
}

/* The nodes stay, as all policies must have the same. */
static bool drop_policy_lines(struct scenario *scenario, char **policy, struct test test)
{
    bool dropped = false;
    size_t at = (size_t)(end_of_block(strstr(*policy, "nodes:")) - *policy);
    while ((*policy)[at]) {
        g_autofree char *whole = *policy;
        *policy = g_strdup_printf("%.*s%s", (int)at, whole, end_of_block(whole + at));
        if (test.fails(scenario, test.context)) {
            dropped = true;
            continue;
        }
        g_free(*policy);
        *policy = g_steal_pointer(&whole);
        at += strcspn(*policy + at, "\n") + 1;
    }
    return dropped;
}

void shrink(struct scenario *scenario,
            bool (*fails)(const struct scenario *scenario, const void *context),
            const void *context)
{
    struct test test = {fails, context};
    for (bool shrank = true; shrank;) {
        shrank = drop_steps(scenario, test);
        for (int i = 0; i < POLICY_COUNT; i++)
            shrank = drop_policy_lines(scenario, &scenario->policies[i], test) || shrank;
    }
}
