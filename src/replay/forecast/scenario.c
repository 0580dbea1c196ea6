#include "replay/forecast/scenario.h"

#include "formats/text_file.h"
#include "replay/forecast/community_reader.h"
#include "replay/habits/generate.h"

#include <string.h>

#define DEFAULT_DAYS 91
#define DEFAULT_SEEDS 5
#define DEFAULT_FIRST_DAY "2029-01-01" /* a Monday */
#define SEEDS_MAX 1000
#define POLICY_PREFIX "policy."

static bool read_days(struct reader *reader, const struct tree *value, void *target)
{
    return read_integer(reader, value, 1, GENERATED_DAYS_MAX, target);
}

static bool read_seeds(struct reader *reader, const struct tree *value, void *target)
{
    return read_integer(reader, value, 1, SEEDS_MAX, target);
}

static bool read_first_day(struct reader *reader, const struct tree *value, void *target)
{
    return expect_text(reader, value) &&
           located(reader, value, first_day_parse(value->text, target, reader->error));
}

/* The keys without a function are those that the others depend on. */
static const struct field scenario_fields[] = {
    {"policy", NULL, 0},
    {"cpus", NULL, 0},
    {"from", read_first_day, offsetof(struct scenario, first_day)},
    {"days", read_days, offsetof(struct scenario, days)},
    {"seeds", read_seeds, offsetof(struct scenario, seeds)},
    {"first_seed", read_count, offsetof(struct scenario, first_seed)},
    {"feedback", read_switch, offsetof(struct scenario, feedback)},
    {"communities", read_communities, 0},
    {0},
};

/* So that a misspelt `policy` is reported as such, and not as a machine that is missing. */
static bool check_keys(struct reader *reader, const struct tree *root)
{
    struct field keys[G_N_ELEMENTS(scenario_fields)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        keys[i].key = scenario_fields[i].key;
    return read_fields(reader, root, keys, NULL) && expect_key(reader, root, "communities");
}

static struct tree *read_tree(const char *path, name_list overrides, GError **error)
{
    g_autoptr(GString) text = text_file_read(path, "a scenario", POLICY_TEXT_MAX_MIB, error);
    g_autoptr(Tree) root = text ? tree_parse(text->str, text->len, path, true, error) : NULL;
    for (; root && overrides && *overrides; overrides++)
        if (!g_str_has_prefix(*overrides, POLICY_PREFIX) && !tree_override(root, *overrides, error))
            return NULL;
    return g_steal_pointer(&root);
}

/* Takes the policy out of the tree. Its overrides apply to all that it extends, too. */
static struct policy_source *take_policy(struct tree *root, name_list overrides, GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (; overrides && *overrides; overrides++)
        if (g_str_has_prefix(*overrides, POLICY_PREFIX))
            g_ptr_array_add(own, (char *)*overrides + strlen(POLICY_PREFIX));
    g_ptr_array_add(own, NULL);
    guint index = 0;
    if (!g_ptr_array_find(root->children, tree_given(root, "policy"), &index))
        return policy_source_load(DEFAULT_POLICY, (name_list)own->pdata, error);
    struct tree *value = g_ptr_array_steal_index(root->children, index);
    value->parent = NULL;
    return policy_source_take(value, (name_list)own->pdata, error);
}

static bool build_machine(struct reader *reader, struct tree *root, name_list overrides,
                          struct scenario *scenario)
{
    const struct tree *pool = tree_given(root, "cpus");
    int64_t cpus = 0;
    if (pool && !read_integer(reader, pool, 1, NODE_CPUS_MAX, &cpus))
        return false;
    g_autoptr(PolicySource) source = take_policy(root, overrides, reader->error);
    if (!source)
        return false;
    if (!cpus && !policy_source_has_nodes(source))
        return reject(reader, root,
                      "there is no machine; give the policy `nodes`, or add `cpus: N`");
    scenario->is_flat = cpus > 0;
    scenario->policy =
        policy_build(source, &(struct policy_setting){.pool_cpus = (int32_t)cpus}, reader->error);
    reader->policy = scenario->policy;
    return scenario->policy != NULL;
}

static void clear_community(void *community)
{
    habits_free(((struct community *)community)->habits);
}

struct scenario *scenario_load(const char *path, name_list overrides, GError **error)
{
    g_autoptr(Scenario) scenario = g_new(struct scenario, 1);
    *scenario =
        (struct scenario){.days = DEFAULT_DAYS,
                          .first_seed = 1,
                          .seeds = DEFAULT_SEEDS,
                          .communities = g_array_new(false, false, sizeof(struct community))};
    g_array_set_clear_func(scenario->communities, clear_community);
    g_autoptr(Tree) root = read_tree(path, overrides, error);
    struct reader reader = {.root = root, .error = error};
    bool ok = root && first_day_parse(DEFAULT_FIRST_DAY, &scenario->first_day, error) &&
              check_keys(&reader, root) && build_machine(&reader, root, overrides, scenario) &&
              read_fields(&reader, root, scenario_fields, scenario);
    return ok ? g_steal_pointer(&scenario) : NULL;
}

void scenario_free(struct scenario *scenario)
{
    if (!scenario)
        return;
    g_array_unref(scenario->communities);
    g_clear_pointer(&scenario->policy, policy_unref);
    g_free(scenario);
}
