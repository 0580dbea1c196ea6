/* Offers of nodes, and the mixes of them that a budget buys. */
#include "replay/offers.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const double budget = 100000;
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) offers = offers_read(input_file(data, size), &error);
    g_assert(offers || error);
    g_autoptr(GArray) mixes = offers ? offers_mix(offers, budget, 4) : NULL;
    for (guint i = 0; mixes && i < mixes->len; i++)
        g_assert(g_array_index(mixes, struct mix, i).price <= budget * (1 + 1e-6));
    return 0;
}
