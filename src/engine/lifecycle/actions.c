#include "engine/lifecycle/actions.h"

struct action *engine_act(struct engine *engine, enum action_kind kind, const struct job *job)
{
    struct actions *actions = &engine->actions;
    if (actions->count == actions->capacity) {
        actions->capacity = MAX(16, 2 * actions->capacity);
        actions->items = g_renew(struct action, actions->items, actions->capacity);
    }
    bool has_request = kind == ACTION_START || kind == ACTION_STOP || kind == ACTION_END;
    g_assert(!has_request || job->details != &no_details);
    struct action *action = &actions->items[actions->count++];
    *action = (struct action){kind, engine->now_s, job ? job->id : 0,
                              has_request ? job->details->request : NULL};
    return action;
}
