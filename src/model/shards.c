#include "model/shards.h"

/* The types of GPU take turns, each until all its cards have a berth. */
struct berths berths_of(const struct hardware *hardware)
{
    struct berths berths = NO_BERTHS;
    unsigned gpu_slots = hardware_slots_of(hardware, RESOURCE_GPU);
    for (int turn = 0; gpu_slots && turn < RESOURCE_SLOTS; turn++)
        for (int8_t slot = 0; gpu_slots >> slot; slot++)
            if (hardware->slots[slot].count > turn && hardware->slots[berths.first - 1].count == 0)
                berths.gpu_slots[--berths.first] = slot;
    return berths;
}

int32_t shards_in(const struct hardware *hardware, int32_t gpu_resource,
                  const struct resources *share)
{
    struct berths berths = berths_of(hardware);
    unsigned gpu_slots = hardware_slots_of(hardware, gpu_resource);
    int32_t shards = 0;
    berths_foreach (berth, &berths)
        if ((gpu_slots >> berths.gpu_slots[berth]) & 1U)
            shards += share->counts[berth];
    return shards;
}

int64_t placement_shards(const struct policy *policy, const struct placement *placement,
                         int32_t gpu_resource)
{
    int64_t shards = 0;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        shards += (int64_t)share->node_count *
                  shards_in(policy->nodes[share->first_node].hardware, gpu_resource, &share->each);
    }
    return shards;
}
