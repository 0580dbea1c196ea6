#include "engine/planner/known_fits.h"

#include <string.h>

/* To look at more takes about as long as a search. */
#define MOST_CHANGES 16
#define NO_FIT (-1)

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

struct known_fit {
    struct allocation allocation; /* it owns `known`, which is NULL once a later fit has taken it */
    int64_t change_count;         /* when it was found */
    int32_t next_alike;           /* in the scan, for the same hint; or NO_FIT */
};

struct scan {
    struct known_fit *fits;
    int32_t count;
    int32_t capacity;
};

struct known_fits {
    const struct timeline *timeline;
    struct lag *lag;
    struct scan last;
    struct scan present;
    int64_t scan_number;
    bool is_over; /* one of the present scan's has been given back */
    int32_t next; /* of the last scan's: those before it have been compared with the present */
    int64_t change_count;
    struct changes *other_changes;  /* by node type: all but fresh bookings, */
    struct changes *rebookings;     /* and where those differ from the last scan's */
    const struct known_fit *judged; /* NULL, or the last that was, if nothing has changed since */
    bool judged_holds;
    struct true_plans true_plans;
};

struct known_fits *known_fits_new(struct lag *lag)
{
    int32_t type_count = lag->timeline->cluster->node_type_count;
    struct known_fits fits = {lag->timeline, lag,
                              .scan_number = 2, /* so that a new hint is of neither scan */
                              .other_changes = g_new0(struct changes, type_count),
                              .rebookings = g_new0(struct changes, type_count)};
    return g_memdup2(&fits, sizeof fits);
}

static void scan_release(struct scan *scan)
{
    for (int32_t i = 0; i < scan->count; i++)
        lagging_booking_free(scan->fits[i].allocation.known);
    g_free(scan->fits);
}

void known_fits_free(struct known_fits *fits)
{
    scan_release(&fits->last);
    scan_release(&fits->present);
    for (int i = 0; i < MOST_CHANGES; i++)
        profile_release(&fits->true_plans.profiles[i]);
    g_free(fits->other_changes);
    g_free(fits->rebookings);
    g_free(fits);
}

void known_fits_begin(struct known_fits *fits)
{
    for (int32_t i = 0; fits->last.count > 0 && i < fits->timeline->cluster->node_type_count; i++)
        fits->rebookings[i].count = 0;
    struct scan spare = fits->last;
    for (int32_t i = 0; i < spare.count; i++)
        if (spare.fits[i].allocation.known)
            lag_drop(fits->lag, spare.fits[i].allocation.known);
    fits->last = fits->present;
    fits->present = spare;
    fits->present.count = fits->next = fits->true_plans.count = 0;
    fits->scan_number++;
    fits->is_over = false;
    fits->judged = NULL;
}

void known_fits_forget(struct known_fits *fits)
{
    fits->scan_number += 2;
    fits->is_over = true;
}

static void note_range(struct known_fits *fits, struct changes *by_node_type, struct change range)
{
    const struct node_groups *node_groups = &fits->timeline->node_groups;
    fits->judged = NULL;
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

static void note_nodes(struct known_fits *fits, struct changes *by_node_type,
                       const struct placement *placement, int64_t number)
{
    for (int32_t i = 0; i < placement->count; i++)
        note_range(fits, by_node_type,
                   (struct change){placement->shares[i].first_node,
                                   share_end_node(&placement->shares[i]), number});
}

void known_fits_note(struct known_fits *fits, const struct allocation *allocation, int sign)
{
    if (allocation->known) {
        fits->is_over |= sign > 0;
    } else if (fits->last.count + fits->present.count > 0) {
        note_nodes(fits, fits->other_changes, &allocation->placement, ++fits->change_count);
        fits->true_plans.count = 0;
    }
}

bool known_fits_cover(const struct planner *planner, const struct attempt *attempt)
{
    const struct demand *demand = attempt->demand;
    /* A fit on one node takes no longer than remembering it. */
    return attempt->is_fresh && planner->cluster->policy->node_count > 1 && !attempt->barred &&
           !attempt->fewest_nodes && demand->license_count == 0 && !demand->access.inside_only &&
           !planner->reservations->has_counts && !planner->known_fits->is_over &&
           !stocks_find(&planner->stocks, &demand->shape);
}

static bool takes_any(const struct placement *placement, const struct change *change)
{
    const struct node_share *share = placement_share_from(placement, change->first_node);
    return share && share->first_node < change->end_node;
}

/* What a change to some nodes of one type must not touch. */
struct doubt {
    struct known_fits *fits;
    const struct attempt *attempt;
    const struct known_fit *fit;
    struct need need; /* of a chunk */
};

/* A plan with no less room than that of the changed nodes in this node group, or NULL. An earlier
 * one will do, as fresh bookings only take room. */
static const struct profile *roomy_profile(struct known_fits *fits, const struct change *change,
                                           const struct node_group *node_group)
{
    struct true_plans *plans = &fits->true_plans;
    if (!lag_hides_room(fits->lag, node_group))
        return &node_group->profile;
    if (change->end_node > change->first_node + 1)
        return NULL;
    for (int32_t i = 0; i < plans->count; i++)
        if (plans->nodes[i] == change->first_node)
            return &plans->profiles[i];
    if (plans->count == MOST_CHANGES)
        return NULL;
    plans->nodes[plans->count] = change->first_node;
    lag_true_profile(fits->lag, change->first_node, &plans->profiles[plans->count]);
    return &plans->profiles[plans->count++];
}

static bool may_have_room_in_time(const struct doubt *doubt, const struct change *change)
{
    const struct node_groups *node_groups = &doubt->fits->timeline->node_groups;
    for (int32_t node = bitset_previous(node_groups->firsts, change->first_node);
         node < change->end_node; node += node_groups->segments[node].node_count) {
        const struct profile *profile =
            roomy_profile(doubt->fits, change, node_groups->segments[node].node_group);
        if (!profile || profile_first_fit_s(profile, doubt->attempt->start_s,
                                            doubt->attempt->demand->estimate_s,
                                            &doubt->need) <= doubt->fit->allocation.from_s)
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
        if (change->number <= doubt->fit->change_count)
            break;
        if (takes_any(&doubt->fit->allocation.placement, change) ||
            may_have_room_in_time(doubt, change))
            return false;
    }
    return true;
}

static bool still_holds(struct known_fits *fits, const struct attempt *attempt,
                        const struct known_fit *fit)
{
    const struct shape *shape = &attempt->demand->shape;
    struct doubt doubt = {fits, attempt, fit};
    bitset_foreach (node_type, shape->node_types) {
        if (fits->rebookings[node_type].count > MOST_CHANGES)
            return false;
        doubt.need = shape_need(shape, &fits->timeline->cluster->node_types[node_type], 1);
        if (!is_untouched_by(&doubt, &fits->rebookings[node_type]) ||
            !is_untouched_by(&doubt, &fits->other_changes[node_type]))
            return false;
    }
    return true;
}

static void note_rebooking(struct known_fits *fits, const struct allocation *allocation)
{
    note_nodes(fits, fits->rebookings, &allocation->placement, INT64_MAX);
}

/* The nodes of `a` to which `b` does not give the same share. */
static void note_nodes_not_in(struct known_fits *fits, const struct placement *a,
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
                note_range(fits, fits->rebookings, (struct change){node, end, INT64_MAX});
        }
    }
}

/* A wide booking often keeps its start and all but a few of its nodes. */
static void note_move(struct known_fits *fits, const struct allocation *from,
                      const struct allocation *to)
{
    if (from->from_s == to->from_s && from->until_s == to->until_s) {
        note_nodes_not_in(fits, &from->placement, &to->placement);
        note_nodes_not_in(fits, &to->placement, &from->placement);
    } else {
        note_rebooking(fits, from);
        note_rebooking(fits, to);
    }
}

/* The hint's next fit of the last scan becomes the next of all, if it has one left. Those that it
 * passes are not in the present plan. */
static const struct known_fit *advance_to(struct known_fits *fits, struct fit_hint *hint)
{
    if (hint->scan_number != fits->scan_number) {
        hint->next_known = hint->scan_number == fits->scan_number - 1 ? hint->first_known : NO_FIT;
        hint->first_known = NO_FIT;
        hint->scan_number = fits->scan_number;
    }
    while (hint->next_known != NO_FIT && hint->next_known < fits->next)
        hint->next_known = fits->last.fits[hint->next_known].next_alike;
    if (hint->next_known == NO_FIT)
        return NULL;
    for (; fits->next < hint->next_known; fits->next++)
        note_rebooking(fits, &fits->last.fits[fits->next].allocation);
    return &fits->last.fits[fits->next];
}

/* NULL unless the attempt's next fit of the last scan is still its answer. */
static const struct known_fit *next_that_holds(struct known_fits *fits,
                                               const struct attempt *attempt)
{
    const struct known_fit *fit = advance_to(fits, attempt->hint);
    if (!fit || fit->allocation.from_s < attempt->start_s ||
        fit->allocation.until_s - fit->allocation.from_s != attempt->demand->estimate_s)
        return NULL;
    if (fit != fits->judged)
        fits->judged_holds = still_holds(fits, attempt, fit);
    fits->judged = fit;
    return fits->judged_holds ? fit : NULL;
}

int64_t known_fits_next_s(struct known_fits *fits, const struct attempt *attempt)
{
    const struct known_fit *fit = next_that_holds(fits, attempt);
    return fit ? fit->allocation.from_s : TIME_NONE;
}

bool known_fits_recall(struct known_fits *fits, const struct attempt *attempt,
                       struct allocation *allocation)
{
    const struct known_fit *fit = next_that_holds(fits, attempt);
    if (fit)
        *allocation = fit->allocation;
    return fit != NULL;
}

static bool is_the_same(const struct allocation *a, const struct allocation *b)
{
    return a->known == b->known || (a->from_s == b->from_s && a->until_s == b->until_s &&
                                    a->placement.count == b->placement.count &&
                                    memcmp(a->placement.shares, b->placement.shares,
                                           a->placement.count * sizeof *a->placement.shares) == 0);
}

/* Gives the allocation the booking of the last scan's next fit if that is the same, else a new one.
 */
static void compare_with_last(struct known_fits *fits, bool has_next, struct allocation *allocation)
{
    struct allocation *last = has_next ? &fits->last.fits[fits->next++].allocation : NULL;
    if (last && is_the_same(last, allocation)) {
        allocation_release(allocation);
        allocation->placement = last->placement;
        allocation->known = g_steal_pointer(&last->known);
        return;
    }
    allocation->known =
        lag_add(fits->lag, allocation->placement, allocation->from_s, allocation->until_s);
    if (last)
        note_move(fits, last, allocation);
    else if (fits->next < fits->last.count)
        note_rebooking(fits, allocation);
}

static int32_t append(struct scan *scan, const struct allocation *allocation, int64_t change_count)
{
    if (scan->count == scan->capacity) {
        scan->capacity = MAX(4, 2 * scan->capacity);
        scan->fits = g_renew(struct known_fit, scan->fits, scan->capacity);
    }
    scan->fits[scan->count] = (struct known_fit){*allocation, change_count, NO_FIT};
    return scan->count++;
}

void known_fits_remember(struct known_fits *fits, const struct attempt *attempt,
                         struct allocation *allocation)
{
    struct fit_hint *hint = attempt->hint;
    compare_with_last(fits, hint->next_known != NO_FIT, allocation);
    int32_t added = append(&fits->present, allocation, fits->change_count);
    *(hint->first_known == NO_FIT ? &hint->first_known
                                  : &fits->present.fits[hint->last_known].next_alike) = added;
    hint->last_known = added;
}
