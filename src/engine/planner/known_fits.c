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

struct known_fit {
    struct allocation allocation; /* its shares lie in the scan's, */
    size_t first_share;           /* from this one on */
    int64_t change_count;         /* when it was found */
    int32_t next_alike;           /* in the scan, for the same hint; or NO_FIT */
};

struct scan {
    struct known_fit *fits;
    int32_t count;
    int32_t capacity;
    struct node_share *shares;
    size_t share_count;
    size_t share_capacity;
};

struct known_fits {
    const struct timeline *timeline;
    struct scan last;
    struct scan present;
    int64_t scan_number;
    bool is_over; /* one of the present scan's has been given back */
    int32_t next; /* of the last scan's: those before it have been compared with the present */
    int64_t change_count;
    struct changes *other_changes; /* by node type: all but fresh bookings, */
    struct changes *rebookings;    /* and where those differ from the last scan's */
};

struct known_fits *known_fits_new(const struct timeline *timeline)
{
    int32_t type_count = timeline->cluster->node_type_count;
    struct known_fits fits = {timeline,
                              .scan_number = 2, /* so that a new hint is of neither scan */
                              .other_changes = g_new0(struct changes, type_count),
                              .rebookings = g_new0(struct changes, type_count)};
    return g_memdup2(&fits, sizeof fits);
}

void known_fits_free(struct known_fits *fits)
{
    g_free(fits->last.fits);
    g_free(fits->last.shares);
    g_free(fits->present.fits);
    g_free(fits->present.shares);
    g_free(fits->other_changes);
    g_free(fits->rebookings);
    g_free(fits);
}

void known_fits_begin(struct known_fits *fits)
{
    for (int32_t i = 0; fits->last.count > 0 && i < fits->timeline->cluster->node_type_count; i++)
        fits->rebookings[i].count = 0;
    struct scan spare = fits->last;
    fits->last = fits->present;
    fits->present = spare;
    fits->present.count = fits->next = 0;
    fits->present.share_count = 0;
    fits->scan_number++;
    fits->is_over = false;
}

void known_fits_forget(struct known_fits *fits)
{
    fits->present.count = 0;
    fits->scan_number += 2;
    fits->is_over = true;
}

static void note_nodes(const struct node_groups *node_groups, struct changes *by_node_type,
                       const struct placement *placement, int64_t number)
{
    for (int32_t i = 0; i < placement->count; i++) {
        int32_t node = placement->shares[i].first_node;
        int32_t end = node + placement->shares[i].node_count;
        for (int32_t first = bitset_previous(node_groups->firsts, node); first < end;
             first = node) {
            const struct segment *segment = &node_groups->segments[first];
            struct changes *changes = &by_node_type[segment->node_group->node_type];
            struct change change = {node, MIN(first + segment->node_count, end), number};
            changes->all[changes->count++ % MOST_CHANGES] = change;
            node = first + segment->node_count;
        }
    }
}

void known_fits_note(struct known_fits *fits, const struct allocation *allocation, int sign)
{
    if (allocation->is_known)
        fits->is_over |= sign > 0;
    else if (fits->last.count + fits->present.count > 0)
        note_nodes(&fits->timeline->node_groups, fits->other_changes, &allocation->placement,
                   ++fits->change_count);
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

static struct placement placement_of(const struct scan *scan, const struct known_fit *fit)
{
    return (struct placement){&scan->shares[fit->first_share], fit->allocation.placement.count};
}

static bool takes_any(const struct placement *placement, const struct change *change)
{
    for (const struct node_share *share = placement->shares;
         share < placement->shares + placement->count && share->first_node < change->end_node;
         share++)
        if (share->first_node + share->node_count > change->first_node)
            return true;
    return false;
}

/* What a change to some nodes of one type must not touch. */
struct doubt {
    const struct node_groups *node_groups;
    const struct attempt *attempt;
    const struct known_fit *fit;
    struct placement placement;
    struct need need; /* of a chunk */
};

static bool has_room_in_time(const struct doubt *doubt, const struct change *change)
{
    const struct segment *segments = doubt->node_groups->segments;
    for (int32_t node = bitset_previous(doubt->node_groups->firsts, change->first_node);
         node < change->end_node; node += segments[node].node_count)
        if (profile_first_fit_s(&segments[node].node_group->profile, doubt->attempt->start_s,
                                doubt->attempt->demand->estimate_s,
                                &doubt->need) <= doubt->fit->allocation.from_s)
            return true;
    return false;
}

static bool is_untouched_by(const struct doubt *doubt, const struct changes *changes)
{
    for (int64_t age = 1; age <= changes->count; age++) {
        if (age > MOST_CHANGES)
            return false;
        const struct change *change = &changes->all[(changes->count - age) % MOST_CHANGES];
        if (change->number <= doubt->fit->change_count)
            break;
        if (takes_any(&doubt->placement, change) || has_room_in_time(doubt, change))
            return false;
    }
    return true;
}

static bool still_holds(const struct known_fits *fits, const struct attempt *attempt,
                        const struct known_fit *fit)
{
    const struct shape *shape = &attempt->demand->shape;
    const struct allocation *allocation = &fit->allocation;
    if (allocation->from_s < attempt->start_s ||
        allocation->until_s - allocation->from_s != attempt->demand->estimate_s)
        return false;
    struct doubt doubt = {&fits->timeline->node_groups, attempt, fit,
                          placement_of(&fits->last, fit)};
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

static void note_rebooking(struct known_fits *fits, struct placement placement)
{
    note_nodes(&fits->timeline->node_groups, fits->rebookings, &placement, INT64_MAX);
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
        note_rebooking(fits, placement_of(&fits->last, &fits->last.fits[fits->next]));
    return &fits->last.fits[fits->next];
}

bool known_fits_recall(struct known_fits *fits, const struct attempt *attempt,
                       struct allocation *allocation)
{
    const struct known_fit *fit = advance_to(fits, attempt->hint);
    if (!fit || !still_holds(fits, attempt, fit))
        return false;
    struct placement placement = placement_of(&fits->last, fit);
    *allocation = fit->allocation;
    allocation->placement.shares =
        g_memdup2(placement.shares, placement.count * sizeof *placement.shares);
    return true;
}

static bool is_the_same(const struct scan *scan, const struct known_fit *fit,
                        const struct allocation *allocation)
{
    struct placement known = placement_of(scan, fit);
    return fit->allocation.from_s == allocation->from_s &&
           fit->allocation.until_s == allocation->until_s &&
           known.count == allocation->placement.count &&
           memcmp(known.shares, allocation->placement.shares, known.count * sizeof *known.shares) ==
               0;
}

static int32_t append(struct scan *scan, const struct allocation *allocation, int64_t change_count)
{
    const struct placement *placement = &allocation->placement;
    if (scan->count == scan->capacity) {
        scan->capacity = MAX(4, 2 * scan->capacity);
        scan->fits = g_renew(struct known_fit, scan->fits, scan->capacity);
    }
    if (scan->share_count + placement->count > scan->share_capacity) {
        scan->share_capacity = 2 * (scan->share_count + placement->count);
        scan->shares = g_renew(struct node_share, scan->shares, scan->share_capacity);
    }
    memcpy(&scan->shares[scan->share_count], placement->shares,
           placement->count * sizeof *placement->shares);
    scan->fits[scan->count] =
        (struct known_fit){*allocation, scan->share_count, change_count, NO_FIT};
    scan->share_count += placement->count;
    return scan->count++;
}

void known_fits_remember(struct known_fits *fits, const struct attempt *attempt,
                         struct allocation *allocation)
{
    struct fit_hint *hint = attempt->hint;
    if (hint->next_known != NO_FIT &&
        is_the_same(&fits->last, &fits->last.fits[fits->next], allocation)) {
        fits->next++;
    } else if (fits->next < fits->last.count) {
        note_rebooking(fits, allocation->placement);
        if (hint->next_known != NO_FIT)
            note_rebooking(fits, placement_of(&fits->last, &fits->last.fits[fits->next++]));
    }

    allocation->is_known = true;
    int32_t added = append(&fits->present, allocation, fits->change_count);
    *(hint->first_known == NO_FIT ? &hint->first_known
                                  : &fits->present.fits[hint->last_known].next_alike) = added;
    hint->last_known = added;
}
