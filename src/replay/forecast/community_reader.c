#include "replay/forecast/community_reader.h"

#include "base/text.h"
#include "replay/forecast/builtin.h"
#include "replay/forecast/scenario.h"
#include "replay/habits/file.h"
#include "replay/habits/generate.h"

#include <math.h>
#include <string.h>

#define COMMUNITIES_MAX 32
#define USERS_MAX 10000
#define DEFAULT_USERS 40
#define DEFAULT_LOAD 0.5
#define LOAD_MAX 10

/* A community, and what is needed only to make its habits. */
struct draft {
    struct community community;
    const char *model;
    int64_t users;
    double load;
};

static bool read_part(struct reader *reader, const struct tree *value, double max, double *part)
{
    if (!expect_text(reader, value))
        return false;
    return (text_to_ratio(value->text, part, NULL) && *part >= 0.001 && *part <= max) ||
           reject(reader, value, "`%s` is not a number from 0.001 to %g, such as 0.8 or 80%%",
                  value->text, max);
}

static bool read_load(struct reader *reader, const struct tree *value, void *target)
{
    return read_part(reader, value, LOAD_MAX, target);
}

static bool read_accuracy(struct reader *reader, const struct tree *value, void *target)
{
    return read_part(reader, value, 1, target);
}

/* `30%` could mean 1.3 or 0.3, so it is refused. */
static bool read_growth(struct reader *reader, const struct tree *value, void *target)
{
    double *growth = target;
    return expect_text(reader, value) &&
           ((text_to_number(value->text, growth, NULL) && *growth >= 0 && *growth <= GROWTH_MAX) ||
            reject(reader, value, "`%s` is not a factor from 0 to %d; 1.3 is 30%% more",
                   value->text, GROWTH_MAX));
}

static bool read_users(struct reader *reader, const struct tree *value, void *target)
{
    return read_integer(reader, value, 1, USERS_MAX, target);
}

static bool read_partition(struct reader *reader, const struct tree *value, void *target)
{
    return read_text(reader, value, target) &&
           (policy_partition(reader->policy, value->text) ||
            reject(reader, value, "the policy has no partition `%s`", value->text));
}

static bool read_own_qos(struct reader *reader, const struct tree *value, void *target)
{
    return read_text(reader, value, target) &&
           (policy_qos(reader->policy, value->text) ||
            reject(reader, value, "the policy has no QOS `%s`", value->text));
}

static bool read_account(struct reader *reader, const struct tree *value, void *target)
{
    return read_name(reader, value, target) &&
           (!reader->policy->account_count || policy_account(reader->policy, value->text) ||
            reject(reader, value, "the policy has no account `%s`", value->text));
}

static bool read_destination(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"partition", read_partition, offsetof(struct destination, partition)},
        {"qos", read_own_qos, offsetof(struct destination, qos)},
        {0},
    };
    return read_fields(reader, value, fields, target);
}

static bool load_fitted(struct reader *reader, const struct tree *map, struct draft *draft)
{
    const struct tree *model = tree_child(map, "model");
    g_autofree char *path = path_beside(draft->model, model);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return reject(reader, model, "`%s` is neither `classical`, `ai` nor a model's file", path);
    if (tree_given(map, "users"))
        return reject(reader, tree_child(map, "users"),
                      "a fitted model brings its own users; `growth` adds more");
    draft->community.is_fitted = true;
    draft->community.habits = habits_read(path, reader->error);
    return located(reader, model, draft->community.habits != NULL);
}

/* Stretches the time in which the model's work comes. */
static bool set_load(struct habits *habits, double load, const struct ground *ground, bool in_gpus)
{
    struct demand demand = habits_demand(habits);
    double span_s =
        (in_gpus ? demand.gpu_s : demand.cpu_s) / ground_capacity(ground, in_gpus) / load;
    habits->span_s = llround(fmin(span_s, (double)TIME_NEVER));
    return habits->span_s > 0;
}

static bool make_habits(struct reader *reader, const struct tree *map, struct draft *draft,
                        bool is_flat)
{
    const struct policy *policy = reader->policy;
    struct community *community = &draft->community;
    struct ground ground = {policy, policy_partition(policy, community->batch.partition), is_flat};
    if (!ground.partition)
        ground.partition = &policy->partitions[policy->default_partition];
    enum builtin_kind kind = 0;
    while (kind < BUILTIN_KIND_COUNT && strcmp(builtin_names[kind], draft->model) != 0)
        kind++;
    if (kind == BUILTIN_KIND_COUNT) {
        if (!load_fitted(reader, map, draft))
            return false;
    } else {
        community->habits = builtin_habits(kind, (int32_t)draft->users, &ground);
        if (!community->habits)
            return reject(reader, map, "partition `%s` has no nodes for `%s` users%s",
                          ground.partition->name, draft->model,
                          kind == BUILTIN_AI ? "; name a `partition` with GPUs" : "");
        draft->load = draft->load > 0 ? draft->load : DEFAULT_LOAD;
    }
    return draft->load == 0 ||
           set_load(community->habits, draft->load, &ground, kind == BUILTIN_AI) ||
           reject(reader, map, "the model has too little work to give it a `load`");
}

static bool read_community(struct reader *reader, const struct tree *map, struct scenario *scenario)
{
    static const struct field fields[] = {
        {"model", read_text, offsetof(struct draft, model)},
        {"users", read_users, offsetof(struct draft, users)},
        {"load", read_load, offsetof(struct draft, load)},
        {"growth", read_growth, offsetof(struct draft, community.growth)},
        {"accuracy", read_accuracy, offsetof(struct draft, community.accuracy)},
        {"account", read_account, offsetof(struct draft, community.account)},
        {"partition", read_partition, offsetof(struct draft, community.batch.partition)},
        {"qos", read_own_qos, offsetof(struct draft, community.batch.qos)},
        {"interactive", read_destination, offsetof(struct draft, community.interactive)},
        {0},
    };
    struct draft draft = {.community = {.name = policy_keep(reader->policy, map->key), .growth = 1},
                          .users = DEFAULT_USERS};
    bool ok = expect_name(reader, map, map->key) && read_fields(reader, map, fields, &draft) &&
              expect_key(reader, map, "model") &&
              make_habits(reader, map, &draft, scenario->is_flat);
    g_array_append_val(scenario->communities, draft.community);
    return ok;
}

bool read_communities(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_kind(reader, value, TREE_MAP))
        return false;
    if (value->children->len < 1 || value->children->len > COMMUNITIES_MAX)
        return reject(reader, value, "name from 1 to %d, such as `{science: {model: classical}}`",
                      COMMUNITIES_MAX);
    tree_foreach (child, value)
        if (!read_community(reader, child, target))
            return false;
    return true;
}
