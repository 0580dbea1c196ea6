#include "engine/planner/plan_changes.h"

#include <string.h>

/* To look at more takes about as long as a search. */
#define MOST_CHANGES 16

/* The latest changes to the plans of one node type's nodes, round and round. */
struct changes {
    struct change {
        int32_t first_node;
        int32_t end_node;
        int64_t number;
    } all[MOST_CHANGES];
    int64_t count;
};

/* Of changed nodes on which the lag hides room, as they were earlier in this scan. */
struct true_plans {
    int32_t nodes[MOST_CHANGES];
    struct profile profiles[MOST_CHANGES];
    int32_t count;
};

struct plan_changes plan_changes_new(const struct lag *lag)
{
    int32_t type_count = lag->timeline->cluster->node_type_count;
    return (struct plan_changes){lag, g_new0(struct changes, type_count),
                                 g_new0(struct changes, type_count), g_new0(struct true_plans, 1)};
}

void plan_changes_release(struct plan_changes *plan_changes)
{
    for (int i = 0; i < MOST_CHANGES; i++)
        profile_release(&plan_changes->true_plans->profiles[i]);
    g_free(plan_changes->true_plans);
    g_free(plan_changes->other_changes);
    g_free(plan_changes->rebookings);
}

void plan_changes_begin_scan(struct plan_changes *plan_changes)
{
    for (int32_t i = 0; i < plan_changes->lag->timeline->cluster->node_type_count; i++)
        plan_changes->rebookings[i].count = 0;
    plan_changes->true_plans->count = 0;
    plan_changes->version++;
}

static void note_range(struct plan_changes *plan_changes, struct changes *by_node_type,
                       struct change range)
{
    const struct node_groups *node_groups = &plan_changes->lag->timeline->node_groups;
    plan_changes->version++;
    for (int32_t first = bitset_previous(node_groups->firsts, range.first_node);
         first < range.end_node; first = range.first_node) {
        const struct segment *segment = &node_groups->segments[first];
        struct changes *changes = &by_node_type[segment->node_group->node_type];
        struct change *change = &changes->all[changes->count++ % MOST_CHANGES];
        *change = range;
        range.first_node = first + segment->node_count;
        change->end_node = MIN(range.first_node, range.end_node);
    }
}

static void note_nodes(struct plan_changes *plan_changes, struct changes *by_node_type,
                       const struct placement *placement, int64_t number)
{
    for (int32_t i = 0; i < placement->count; i++)
        note_range(plan_changes, by_node_type,
                   (struct change){placement->shares[i].first_node,
                                   share_end_node(&placement->shares[i]), number});
}

void plan_changes_note_rebooking(struct plan_changes *plan_changes,
                                 const struct allocation *allocation)
{
    note_nodes(plan_changes, plan_changes->rebookings, &allocation->placement, INT64_MAX);
}

void plan_changes_note(struct plan_changes *plan_changes, const struct placement *placement)
{
    note_nodes(plan_changes, plan_changes->other_changes, placement, ++plan_changes->last_number);
    plan_changes->true_plans->count = 0;
}

/* The nodes of `a` to which `b` does not give the same share. */
static void note_nodes_not_in(struct plan_changes *plan_changes, const struct placement *a,
                              const struct placement *b)
{
    const struct node_share *other = b->shares;
    const struct node_share *after_last = b->shares + b->count;
    for (const struct node_share *share = a->shares; share < a->shares + a->count; share++) {
        for (int32_t node = share->first_node, end; node < share_end_node(share); node = end) {
            while (other < after_last && share_end_node(other) <= node)
                other++;
            bool is_in_both = other < after_last && other->first_node <= node;
            end = share_end_node(share);
            if (other < after_last)
                end = MIN(end, is_in_both ? share_end_node(other) : other->first_node);
            if (!is_in_both || memcmp(&share->each, &other->each, sizeof share->each) != 0)
                note_range(plan_changes, plan_changes->rebookings,
                           (struct change){node, end, INT64_MAX});
        }
    }
}

/* A wide booking often keeps its start and all but a few of its nodes. */
void plan_changes_note_move(struct plan_changes *plan_changes, const struct allocation *from,
                            const struct allocation *to)
{
    if (from->from_s == to->from_s && from->until_s == to->until_s) {
        note_nodes_not_in(plan_changes, &from->placement, &to->placement);
        note_nodes_not_in(plan_changes, &to->placement, &from->placement);
    } else {
        plan_changes_note_rebooking(plan_changes, from);
        plan_changes_note_rebooking(plan_changes, to);
    }
}

static bool takes_any(const struct placement *placement, const struct change *change)
{
    const struct node_share *share = placement_share_from(placement, change->first_node);
    return share && share->first_node < change->end_node;
}

/* What a change to some nodes of one type must not touch. */
struct doubt {
    struct plan_changes *plan_changes;
    const struct attempt *attempt;
    const struct allocation *fit;
    int64_t found_number;
    struct need need; /* of a chunk */
};

/* A plan with no less room than that of the changed nodes in this node group, or NULL. An earlier
 * one will do, as fresh bookings only take room. */
static const struct profile *roomy_profile(struct plan_changes *plan_changes,
                                           const struct change *change,
                                           const struct node_group *node_group)
{
    struct true_plans *plans = plan_changes->true_plans;
    if (!lag_hides_room(plan_changes->lag, node_group))
        return &node_group->profile;
    if (change->end_node > change->first_node + 1)
        return NULL;
    for (int32_t i = 0; i < plans->count; i++)
        if (plans->nodes[i] == change->first_node)
            return &plans->profiles[i];
    if (plans->count == MOST_CHANGES)
        return NULL;
    plans->nodes[plans->count] = change->first_node;
    lag_true_profile(plan_changes->lag, change->first_node, &plans->profiles[plans->count]);
    return &plans->profiles[plans->count++];
}

static bool may_have_room_in_time(const struct doubt *doubt, const struct change *change)
{
    const struct node_groups *node_groups = &doubt->plan_changes->lag->timeline->node_groups;
    for (int32_t node = bitset_previous(node_groups->firsts, change->first_node);
         node < change->end_node; node += node_groups->segments[node].node_count) {
        const struct profile *profile =
            roomy_profile(doubt->plan_changes, change, node_groups->segments[node].node_group);
        if (!profile || profile_first_fit_s(profile, doubt->attempt->start_s,
                                            doubt->attempt->demand->estimate_s,
                                            &doubt->need) <= doubt->fit->from_s)
            return true;
    }
    return false;
}

static bool is_untouched_by(const struct doubt *doubt, const struct changes *changes)
{
    for (int64_t age = 1; age <= changes->count; age++) {
        if (age > MOST_CHANGES)
            return false;
        const struct change *change = &changes->all[(guint64)(changes->count - age) % MOST_CHANGES];
        if (change->number <= doubt->found_number)
            break;
        if (takes_any(&doubt->fit->placement, change) || may_have_room_in_time(doubt, change))
            return false;
    }
    return true;
}

bool plan_changes_leave(struct plan_changes *plan_changes, const struct attempt *attempt,
                        const struct allocation *fit, int64_t found_number)
{
    const struct shape *shape = &attempt->demand->shape;
    struct doubt doubt = {plan_changes, attempt, fit, found_number};
    bitset_foreach (node_type, shape->node_types) {
        if (plan_changes->rebookings[node_type].count > MOST_CHANGES)
            return false;
        doubt.need =
            shape_need(shape, &plan_changes->lag->timeline->cluster->node_types[node_type], 1);
        if (!is_untouched_by(&doubt, &plan_changes->rebookings[node_type]) ||
            !is_untouched_by(&doubt, &plan_changes->other_changes[node_type]))
            return false;
    }
    return true;
}
