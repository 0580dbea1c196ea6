/* Parts of a GPU. A card is either one job's or shared, and a job's shards lie on one card.
 *
 * Counts alone cannot tell three half-used cards from one and a half free ones. So each slot that a
 * node's resources leave empty is a berth, which stands for one shared card while it is in use.
 * In a job's share a berth has the job's shards. In what is free it has minus the shards in use,
 * and while that is not 0 the berth keeps one card out of its GPU slot. */
#pragma once

#include "model/run.h"

#define SHARD_NAME "shard"
#define SHARDS_PER_GPU 8

struct berths {
    int8_t first; /* they are the slots from here on; RESOURCE_SLOTS if there is none */
    int8_t gpu_slots[RESOURCE_SLOTS]; /* where each takes its card from */
};

#define NO_BERTHS ((struct berths){RESOURCE_SLOTS})
#define berths_foreach(berth, berths)                                                              \
    for (int(berth) = RESOURCE_SLOTS - 1; (berth) >= (berths)->first; (berth)--)

/* They are dealt from the last slot down, so a new resource on the node leaves the others be. */
struct berths berths_of(const struct hardware *hardware);

/* The most shards that one more job could have in the berth. `free` may also be a job's share. */
static inline int32_t berth_room(const struct berths *berths, int berth,
                                 const struct resources *free)
{
    int32_t count = free->counts[berth];
    if (count != 0)
        return count > 0 ? count : SHARDS_PER_GPU + count;
    return free->counts[berths->gpu_slots[berth]] > 0 ? SHARDS_PER_GPU : 0;
}

/* The shards in a share that lie on GPUs of this type, or of any. */
int32_t shards_in(const struct hardware *hardware, int32_t gpu_resource,
                  const struct resources *share);
int64_t placement_shards(const struct policy *policy, const struct placement *placement,
                         int32_t gpu_resource);

static inline double gpus_with_shards(int64_t gpus, int64_t shards)
{
    return (double)gpus + (double)shards / SHARDS_PER_GPU;
}
