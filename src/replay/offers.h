/* Kinds of node that could be bought, and the mixes of them that a budget allows. */
#pragma once

#include "formats/policy_file.h"

#define OFFERS_MAX 20
#define OFFERS_FILE_MAX_MIB 1
#define NODES_BOUGHT_MAX 100000

struct offer {
    char *name;
    double price; /* of one node */
    int32_t most;
    struct tree *node; /* its keys as an entry of `nodes`, without `names` */
};

/* struct offer, at least one. NULL on error. */
GArray *offers_read(const char *path, GError **error);

struct mix {
    int32_t counts[OFFERS_MAX];
    double price;
};

/* struct mix: each offer alone, and as many ways to divide the budget between them as keep the
 * total within `most`. Each spends all that it can. None if nothing is affordable. */
GArray *offers_mix(const GArray *offers, double budget, size_t most);

/* `policy` is that of `source`. Returns the source with the mix's nodes added, or NULL. */
struct policy_source *mix_add_nodes(const struct mix *mix, const GArray *offers,
                                    const struct policy_source *source, const struct policy *policy,
                                    GError **error);
/* `4 big + 2 gpu`. Free with g_free. */
char *mix_name(const struct mix *mix, const GArray *offers);
