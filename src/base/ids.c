#include "base/ids.h"

static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void ids_sort(GArray *ids)
{
    g_array_sort(ids, compare_ids);
    int64_t *id = (int64_t *)ids->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < ids->len; i++)
        if (kept == 0 || id[i] != id[kept - 1])
            id[kept++] = id[i];
    g_array_set_size(ids, kept);
}

bool ids_have(const GArray *ids, int64_t id)
{
    guint low = 0;
    for (guint high = ids->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(ids, int64_t, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ids->len && g_array_index(ids, int64_t, low) == id;
}
