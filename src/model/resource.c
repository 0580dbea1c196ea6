#include "model/resource.h"

#include "base/size.h"
#include "base/text.h"

int64_t resource_uses_count(const struct resource_use *list, int32_t resource)
{
    resource_uses_foreach (use, list)
        if (use->type->index == resource)
            return use->count;
    return 0;
}

int64_t resources_count(const struct resources *resources)
{
    int64_t count = 0;
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        count += resources->counts[slot];
    return count;
}

int64_t resource_count_of(const struct resource_type *type, int64_t written)
{
    return type->is_size ? (written + BYTES_PER_MIB - 1) / BYTES_PER_MIB : written;
}

int64_t resource_count_written(const struct resource_type *type, int64_t count)
{
    return type->is_size ? MIN(count, SIZE_MAX_MIB) * BYTES_PER_MIB : count;
}

char *resource_describe(const struct resource_type *type, double count)
{
    return g_strdup_printf("%s of %s`%s`",
                           type->is_size ? size_format((int64_t)count).text
                                         : number_format(count, 3).text,
                           type->scope == PER_CLUSTER ? "licence " : "", type->name);
}
