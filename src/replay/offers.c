#include "replay/offers.h"

#include "formats/policy/reader.h"
#include "formats/text_file.h"
#include "replay/variation.h"

#include <math.h>
#include <string.h>

/* The budget is divided in at most so many equal parts. */
#define PARTS_MAX 64

static void offer_clear(void *data)
{
    struct offer *offer = data;
    g_free(offer->name);
    tree_free(offer->node);
}

static const struct tree *either(const struct tree *map, const char *key, const char *other)
{
    return tree_given(map, key) ? tree_given(map, key) : tree_given(map, other);
}

static bool read_offer(struct reader *reader, const struct tree *entry, struct offer *offer)
{
    if (!expect_kind(reader, entry, TREE_MAP))
        return false;
    const struct tree *price = either(entry, "price", "cost");
    const struct tree *name = either(entry, "name", "names");
    const struct tree *most = tree_given(entry, "max");
    int64_t count = NODES_BOUGHT_MAX;
    if (!price)
        return reject(reader, entry, "give the `price` of one node");
    if (!read_amount(reader, price, &offer->price) || (name && !expect_text(reader, name)) ||
        (most && !read_integer(reader, most, 1, NODES_BOUGHT_MAX, &count)))
        return false;
    if (offer->price <= 0)
        return reject(reader, price, "a price is above 0");
    if (!name && !entry->key)
        return reject(reader, entry, "give the offer a `name`");
    offer->name = g_strdup(name ? name->text : entry->key);
    offer->most = (int32_t)count;
    offer->node = tree_new(TREE_MAP, entry->origin, entry->line);
    tree_foreach (child, entry)
        if (child != name && child != most && strcmp(child->key, "price") != 0)
            tree_append(offer->node, child->key, tree_copy(child));
    return true;
}

GArray *offers_read(const char *path, GError **error)
{
    g_autoptr(GString) text = text_file_read(path, "a list of offers", OFFERS_FILE_MAX_MIB, error);
    g_autoptr(Tree) root = text ? tree_parse(text->str, text->len, path, true, error) : NULL;
    if (!root)
        return NULL;
    const struct tree *list = root->children->len == 1 ? either(root, "offers", "nodes") : NULL;
    list = list ? list : root;
    struct reader reader = {.error = error};
    if (list->children->len == 0 || list->children->len > OFFERS_MAX) {
        (void)reject(&reader, list,
                     "expected a list of 1 to %d offers, such as `- {name: big, price: 9000, "
                     "cores: 64}`",
                     OFFERS_MAX);
        return NULL;
    }
    g_autoptr(GArray) offers = g_array_new(false, true, sizeof(struct offer));
    g_array_set_clear_func(offers, offer_clear);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    tree_foreach (entry, list) {
        g_array_set_size(offers, offers->len + 1);
        struct offer *offer = &g_array_index(offers, struct offer, offers->len - 1);
        if (!read_offer(&reader, entry, offer) ||
            !(g_hash_table_add(names, offer->name) ||
              reject(&reader, entry, "there is already an offer `%s`", offer->name)))
            return NULL;
    }
    return g_steal_pointer(&offers);
}

struct mixing {
    const struct offer *offers;
    guint offer_count;
    double budget;
    size_t most;
    int parts;
    int shares[OFFERS_MAX]; /* of the parts */
    GArray *mixes;
};

static void buy(struct mix *mix, const struct offer *offers, guint index, double money)
{
    const struct offer *offer = &offers[index];
    int32_t count =
        (int32_t)CLAMP(floor(money / offer->price + 1e-9), 0, offer->most - mix->counts[index]);
    mix->counts[index] += count;
    mix->price += count * offer->price;
}

static void add_mix(struct mixing *mixing)
{
    struct mix mix = {0};
    for (guint i = 0; i < mixing->offer_count; i++)
        buy(&mix, mixing->offers, i, mixing->budget * mixing->shares[i] / mixing->parts);
    for (guint i = 0; i < mixing->offer_count; i++)
        if (mixing->shares[i] > 0)
            buy(&mix, mixing->offers, i, mixing->budget - mix.price);
    for (guint i = 0; i < mixing->mixes->len; i++)
        if (memcmp(g_array_index(mixing->mixes, struct mix, i).counts, mix.counts,
                   sizeof mix.counts) == 0)
            return;
    if (mix.price > 0)
        g_array_append_val(mixing->mixes, mix);
}

static void share_out(struct mixing *mixing, guint first, int parts_left)
{
    if (first + 1 == mixing->offer_count) {
        mixing->shares[first] = parts_left;
        add_mix(mixing);
        return;
    }
    for (int parts = parts_left; parts >= 0 && mixing->mixes->len < mixing->most; parts--) {
        mixing->shares[first] = parts;
        share_out(mixing, first + 1, parts_left - parts);
    }
}

GArray *offers_mix(const GArray *offers, double budget, size_t most)
{
    /* Beyond so many ways to share the parts out, few give a new mix. */
    const double ways_max = 100000;
    struct mixing mixing = {(struct offer *)offers->data, offers->len, budget,
                            MAX(most, offers->len),
                            .mixes = g_array_new(false, false, sizeof(struct mix))};
    double ways = offers->len;
    for (mixing.parts = 1; mixing.parts <= PARTS_MAX && ways <= ways_max; mixing.parts++) {
        share_out(&mixing, 0, mixing.parts);
        ways *= (double)(mixing.parts + offers->len) / (mixing.parts + 1);
    }
    return mixing.mixes;
}

static struct tree *text_at(const struct tree *place, const char *text)
{
    struct tree *value = tree_new(TREE_TEXT, place->origin, place->line);
    value->text = g_strdup(text);
    return value;
}

static bool has_such_node(const struct policy *policy, const struct partition *partition,
                          bool with_gpus)
{
    g_autofree struct bitset *nodes = policy_known_nodes(policy, partition->nodes);
    bitset_foreach (node, nodes)
        if ((hardware_gpus(policy->nodes[node].hardware) > 0) == with_gpus)
            return true;
    return false;
}

/* A node with GPUs joins the partitions that have such, and one without likewise; or else all. */
static struct tree *usual_partitions(const struct tree *node, const struct policy *policy)
{
    struct tree *names = tree_new(TREE_LIST, node->origin, node->line);
    for (int takes_any = 0; takes_any <= 1 && names->children->len == 0; takes_any++)
        for (int32_t i = 0; i < policy->partition_count; i++)
            if (!policy->partitions[i].route &&
                (takes_any ||
                 has_such_node(policy, &policy->partitions[i], tree_given(node, "gpus") != NULL)))
                tree_append(names, NULL, text_at(node, policy->partitions[i].name));
    return names;
}

struct policy_source *mix_add_nodes(const struct mix *mix, const GArray *offers,
                                    const struct policy_source *source, const struct policy *policy,
                                    GError **error)
{
    g_autoptr(Tree) root = tree_copy(source->root);
    for (guint i = 0; i < offers->len; i++) {
        if (mix->counts[i] == 0)
            continue;
        struct tree *node = tree_copy(g_array_index(offers, struct offer, i).node);
        g_autofree char *names = g_strdup_printf("offer%u-[1-%d]", i + 1, mix->counts[i]);
        tree_append(node, "names", text_at(node, names));
        if (!tree_child(node, "like") && !tree_child(node, "partitions"))
            tree_append(node, "partitions", usual_partitions(node, policy));
        if (policy_has_only_pools(policy) && !tree_child(node, "features"))
            tree_append(node, "features", text_at(node, FLAT_POOL_FEATURE));
        tree_append(tree_child(root, "nodes"), NULL, node);
    }
    return policy_source_take(g_steal_pointer(&root), NULL, error);
}

char *mix_name(const struct mix *mix, const GArray *offers)
{
    GString *name = g_string_new(NULL);
    for (guint i = 0; i < offers->len; i++)
        if (mix->counts[i] > 0)
            g_string_append_printf(name, "%s%d %s", name->len ? " + " : "", mix->counts[i],
                                   g_array_index(offers, struct offer, i).name);
    return g_string_free(name, false);
}
