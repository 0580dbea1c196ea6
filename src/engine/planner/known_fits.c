#include "engine/planner/known_fits.h"

#include "engine/planner/plan_changes.h"

#include <string.h>

#define NO_FIT (-1)

struct known_fit {
    struct allocation allocation; /* it owns `known`, which is NULL once a later fit has taken it */
    int64_t change_number;        /* the last, when it was found */
    int32_t next_alike;           /* in the scan, for the same hint; or NO_FIT */
};

struct scan {
    struct known_fit *fits;
    int32_t count;
    int32_t capacity;
};

struct known_fits {
    struct lag *lag;
    struct plan_changes changes;
    struct scan last;
    struct scan present;
    int64_t scan_number;
    bool is_over; /* one of the present scan's has been given back */
    int32_t next; /* of the last scan's: those before it have been compared with the present */
    struct verdict {
        const struct known_fit *fit;
        int64_t version; /* of the changes */
        bool holds;
    } verdict; /* the last, as a turn asks twice */
};

struct known_fits *known_fits_new(struct lag *lag)
{
    struct known_fits fits = {lag, plan_changes_new(lag),
                              .scan_number = 2}; /* so that a new hint is of neither scan */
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
    plan_changes_release(&fits->changes);
    g_free(fits);
}

void known_fits_begin(struct known_fits *fits)
{
    if (fits->last.count + fits->present.count > 0)
        plan_changes_begin_scan(&fits->changes);
    struct scan spare = fits->last;
    for (int32_t i = 0; i < spare.count; i++)
        if (spare.fits[i].allocation.known)
            lag_drop(fits->lag, spare.fits[i].allocation.known);
    fits->last = fits->present;
    fits->present = spare;
    fits->present.count = fits->next = 0;
    fits->scan_number++;
    fits->is_over = false;
}

void known_fits_forget(struct known_fits *fits)
{
    fits->scan_number += 2;
    fits->is_over = true;
}

void known_fits_note(struct known_fits *fits, const struct allocation *allocation, int sign)
{
    if (allocation->known)
        fits->is_over |= sign > 0;
    else if (fits->last.count + fits->present.count > 0)
        plan_changes_note(&fits->changes, &allocation->placement);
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
        plan_changes_note_rebooking(&fits->changes, &fits->last.fits[fits->next].allocation);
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
    if (fit != fits->verdict.fit || fits->changes.version != fits->verdict.version)
        fits->verdict = (struct verdict){
            fit, fits->changes.version,
            plan_changes_leave(&fits->changes, attempt, &fit->allocation, fit->change_number)};
    return fits->verdict.holds ? fit : NULL;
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
        plan_changes_note_move(&fits->changes, last, allocation);
    else if (fits->next < fits->last.count)
        plan_changes_note_rebooking(&fits->changes, allocation);
}

static int32_t append(struct scan *scan, const struct allocation *allocation, int64_t change_number)
{
    if (scan->count == scan->capacity) {
        scan->capacity = MAX(4, 2 * scan->capacity);
        scan->fits = g_renew(struct known_fit, scan->fits, scan->capacity);
    }
    scan->fits[scan->count] = (struct known_fit){*allocation, change_number, NO_FIT};
    return scan->count++;
}

void known_fits_remember(struct known_fits *fits, const struct attempt *attempt,
                         struct allocation *allocation)
{
    struct fit_hint *hint = attempt->hint;
    compare_with_last(fits, hint->next_known != NO_FIT, allocation);
    int32_t added = append(&fits->present, allocation, fits->changes.last_number);
    *(hint->first_known == NO_FIT ? &hint->first_known
                                  : &fits->present.fits[hint->last_known].next_alike) = added;
    hint->last_known = added;
}
