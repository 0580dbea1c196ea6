#include "engine/planner/known_fits.h"

#include "base/hash.h"

/* A scan that books many more gains nothing, as each fit then takes another's place. */
#define KNOWN_FITS 4096

struct known_fit {
    uint64_t key;
    int64_t sought_from_s;
    struct allocation allocation;
};

static bool needs_nodes_alone(const struct planner *planner, const struct attempt *attempt)
{
    const struct demand *demand = attempt->demand;
    return !attempt->barred && !attempt->fewest_nodes && demand->license_count == 0 &&
           !demand->access.inside_only && !planner->reservations->has_counts &&
           !stocks_find(&planner->stocks, &demand->shape);
}

uint64_t known_fits_key(struct planner *planner, const struct attempt *attempt)
{
    struct fit_hint *hint = attempt->hint;
    /* A fit on one node takes no longer than remembering it. */
    if (!hint || planner->cluster->policy->node_count == 1 || !needs_nodes_alone(planner, attempt))
        return 0;
    if (!hint->demand_number)
        hint->demand_number = ++planner->demand_count;
    uint64_t key = hash_mix(hash_mix(hint->demand_number) + (uint64_t)attempt->demand->estimate_s);
    bitset_foreach (node_type, attempt->demand->shape.node_types)
        key = hash_mix(hash_mix(key) + planner->timeline->supply[node_type].plan_digest);
    return hash_mix(key);
}

bool known_fits_recall(const struct planner *planner, uint64_t key, int64_t start_s,
                       struct allocation *allocation)
{
    const struct known_fit *fit =
        planner->known_fits ? &planner->known_fits[key % KNOWN_FITS] : NULL;
    if (!fit || fit->key != key || start_s < fit->sought_from_s || start_s > fit->allocation.from_s)
        return false;
    const struct placement *placement = &fit->allocation.placement;
    *allocation = fit->allocation;
    allocation->placement.shares =
        g_memdup2(placement->shares, placement->count * sizeof *placement->shares);
    return true;
}

void known_fits_remember(struct planner *planner, uint64_t key, int64_t start_s,
                         const struct allocation *allocation)
{
    if (!planner->known_fits)
        planner->known_fits = g_new0(struct known_fit, KNOWN_FITS);
    struct known_fit *fit = &planner->known_fits[key % KNOWN_FITS];
    const struct placement *placement = &allocation->placement;
    g_free(fit->allocation.placement.shares);
    *fit = (struct known_fit){key, start_s, *allocation};
    fit->allocation.placement.shares =
        g_memdup2(placement->shares, placement->count * sizeof *placement->shares);
}

void known_fits_free(struct known_fit *fits)
{
    for (int i = 0; fits && i < KNOWN_FITS; i++)
        g_free(fits[i].allocation.placement.shares);
    g_free(fits);
}
