#include "cli/slurm_compat/listing.h"

#define CHUNK_BYTES 65536

struct entry {
    const char *text;
    int64_t position;
    unsigned first_value; /* in `values`, which has one for each key */
};

struct listing {
    const struct sort_key *keys;
    GArray *entries;
    GArray *values;
    GStringChunk *texts;
    bool is_sorted;
    unsigned taken;
};

struct listing *listing_new(const struct sort_key *keys)
{
    struct listing listing = {keys, g_array_new(false, false, sizeof(struct entry)),
                              g_array_new(false, false, sizeof(struct sort_value)),
                              g_string_chunk_new(CHUNK_BYTES)};
    return g_memdup2(&listing, sizeof listing);
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    g_array_unref(listing->entries);
    g_array_unref(listing->values);
    g_string_chunk_free(listing->texts);
    g_free(listing);
}

void listing_add(struct listing *listing, const json_t *row, GString *text)
{
    g_assert(!listing->is_sorted);
    struct entry entry = {g_string_chunk_insert_len(listing->texts, text->str, (gssize)text->len),
                          json_integer_at(row, "position"), listing->values->len};
    g_array_append_val(listing->entries, entry);
    g_string_free(text, true);
    for (const struct sort_key *key = listing->keys; key->sign; key++) {
        struct sort_value value = sort_value_at(row, key->path);
        value.text = value.text ? g_string_chunk_insert_const(listing->texts, value.text) : NULL;
        g_array_append_val(listing->values, value);
    }
}

void listing_add_rows(struct listing *listing, const struct layout *layout, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        listing_add(listing, json_array_get(rows, i),
                    layout_cells(layout, json_array_get(rows, i)));
}

static struct sort_value value_of(const struct listing *listing, const struct entry *entry,
                                  size_t key)
{
    return g_array_index(listing->values, struct sort_value, entry->first_value + key);
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct listing *listing = context;
    const struct entry *a = left;
    const struct entry *b = right;
    int order = 0;
    for (size_t i = 0; listing->keys[i].sign && order == 0; i++)
        order = listing->keys[i].sign *
                sort_values_compare(value_of(listing, a, i), value_of(listing, b, i));
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static bool comes_after(const struct listing *listing, const struct entry *entry, const json_t *row)
{
    int order = 0;
    for (size_t i = 0; listing->keys[i].sign && order == 0; i++)
        order =
            listing->keys[i].sign * sort_values_compare(value_of(listing, entry, i),
                                                        sort_value_at(row, listing->keys[i].path));
    return order > 0;
}

const char *listing_next(struct listing *listing, const json_t *row)
{
    if (!listing->is_sorted)
        g_array_sort_with_data(listing->entries, compare_entries, listing);
    listing->is_sorted = true;
    if (listing->taken == listing->entries->len)
        return NULL;
    const struct entry *entry = &g_array_index(listing->entries, struct entry, listing->taken);
    if (row && comes_after(listing, entry, row))
        return NULL;
    listing->taken++;
    return entry->text;
}

void listing_print(struct listing *listing, const struct layout *layout, const json_t *row)
{
    for (const char *cells; (cells = listing_next(listing, row));)
        layout_print_cells(layout, cells);
}
