/* Reading maps, lists and plain values. */
#include "base/size.h"
#include "base/text.h"
#include "formats/policy/reader.h"

#include <string.h>

/* Keeps sums and products of a policy's numbers finite. */
#define NUMBER_MAX 1e15

bool located(struct reader *reader, const struct tree *value, bool ok)
{
    if (!ok)
        tree_locate_error(value, reader->error);
    return ok;
}

bool expect_text(struct reader *reader, const struct tree *value)
{
    if (value->kind == TREE_BLANK || value->kind == TREE_NULL)
        return reject(reader, value, "the value is missing");
    return value->kind == TREE_TEXT || reject(reader, value, "expected one value, not a %s",
                                              value->kind == TREE_MAP ? "map" : "list");
}

bool expect_kind(struct reader *reader, const struct tree *value, enum tree_kind kind)
{
    if (value->kind == kind || value->kind == TREE_BLANK || value->kind == TREE_NULL)
        return true;
    return reject(reader, value, "expected %s",
                  kind == TREE_MAP ? "a map, such as {key: value}" : "a list, such as [a, b]");
}

bool expect_key(struct reader *reader, const struct tree *map, const char *key)
{
    return tree_given(map, key) || reject(reader, map, "`%s` is missing", key);
}

bool is_word(const struct tree *value, const char *word)
{
    return value->kind == TREE_TEXT && strcmp(value->text, word) == 0;
}

bool reject_unknown_key(struct reader *reader, const struct tree *place, name_list known)
{
    const char *nearest = text_nearest(place->key, known);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    if (nearest)
        return reject(reader, place, "unknown key `%s`; did you mean `%s`?\nKeys here: %s",
                      place->key, nearest, all);
    return reject(reader, place, "unknown key `%s`\nKeys here: %s", place->key, all);
}

static bool check_keys(struct reader *reader, const struct tree *map, const struct field *fields)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const struct field *field = fields; field->key; field++)
        g_ptr_array_add(keys, (char *)field->key);
    g_ptr_array_add(keys, NULL);
    name_list known = (name_list)keys->pdata;

    tree_foreach (child, map)
        if (!name_list_has(known, child->key))
            return reject_unknown_key(reader, child, known);
    return true;
}

bool read_fields(struct reader *reader, const struct tree *map, const struct field *fields,
                 void *target)
{
    return expect_kind(reader, map, TREE_MAP) && check_keys(reader, map, fields) &&
           read_known_fields(reader, map, fields, target);
}

bool read_known_fields(struct reader *reader, const struct tree *map, const struct field *fields,
                       void *target)
{
    for (const struct field *field = fields; field->key; field++) {
        const struct tree *value = tree_given(map, field->key);
        if (value && field->read && !field->read(reader, value, (char *)target + field->offset))
            return false;
    }
    return true;
}

void *read_entries(struct reader *reader, const struct tree *value, enum tree_kind kind,
                   size_t entry_size, value_reader *read_entry, int32_t *count)
{
    if (!expect_kind(reader, value, kind))
        return NULL;
    /* The spare entry keeps an empty array from being NULL, and leaves room for a default. */
    char *entries = policy_alloc(reader->policy, value->children->len + 1, entry_size);
    *count = 0;
    tree_foreach (child, value) {
        if (child->key && !expect_name(reader, child, child->key))
            return NULL;
        if (!read_entry(reader, child, entries + (size_t)*count * entry_size))
            return NULL;
        ++*count;
    }
    return entries;
}

bool read_choice(struct reader *reader, const struct tree *value, name_list words, int *index)
{
    if (!expect_text(reader, value))
        return false;
    for (*index = 0; words[*index]; ++*index)
        if (is_word(value, words[*index]))
            return true;
    g_autofree char *all = g_strjoinv(", ", (char **)words);
    const char *nearest = text_nearest(value->text, words);
    if (nearest)
        return reject(reader, value, "`%s` is not one of %s; did you mean `%s`?", value->text, all,
                      nearest);
    return reject(reader, value, "`%s` is not one of %s", value->text, all);
}

bool read_switch(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_text(reader, value))
        return false;
    g_autofree char *word = g_ascii_strdown(value->text, -1);
    *(bool *)target = text_list_has("true,yes,on", word);
    return *(bool *)target || text_list_has("false,no,off", word) ||
           reject(reader, value, "`%s` is neither true nor false", value->text);
}

bool read_integer(struct reader *reader, const struct tree *value, int64_t min, int64_t max,
                  int64_t *number)
{
    return expect_text(reader, value) &&
           located(reader, value, text_to_integer(value->text, min, max, number, reader->error));
}

bool read_count(struct reader *reader, const struct tree *value, void *target)
{
    return read_integer(reader, value, 0, INT32_MAX, target);
}

bool read_small_count(struct reader *reader, const struct tree *value, void *target)
{
    int64_t count = 0;
    if (!read_count(reader, value, &count))
        return false;
    *(int32_t *)target = (int32_t)count;
    return true;
}

bool read_number(struct reader *reader, const struct tree *value, void *target)
{
    double *number = target;
    return expect_text(reader, value) &&
           located(reader, value, text_to_number(value->text, number, reader->error)) &&
           (ABS(*number) <= NUMBER_MAX ||
            reject(reader, value, "`%s` is too large; the most is %g", value->text, NUMBER_MAX));
}

bool read_percentage(struct reader *reader, const struct tree *value, void *target)
{
    if (value->kind != TREE_TEXT || !g_str_has_suffix(value->text, "%"))
        return reject(reader, value, "expected a percentage, such as `40%%`");
    g_autofree char *digits = g_strchomp(g_strndup(value->text, strlen(value->text) - 1));
    double percent = 0;
    if (!text_to_number(digits, &percent, NULL) || percent < 0 || percent > 100)
        return reject(reader, value, "`%s` is not between 0%% and 100%%", value->text);
    *(double *)target = percent / 100;
    return true;
}

bool read_amount(struct reader *reader, const struct tree *value, void *target)
{
    return read_number(reader, value, target) &&
           (*(double *)target >= 0 ||
            reject(reader, value, "`%s` is negative; it must be 0 or more", value->text));
}

bool read_duration(struct reader *reader, const struct tree *value, void *target)
{
    return expect_text(reader, value) &&
           located(reader, value, duration_parse(value->text, 0, target, reader->error));
}

bool read_period(struct reader *reader, const struct tree *value, void *target)
{
    return read_duration(reader, value, target) &&
           (*(int64_t *)target > 0 || reject(reader, value, "it must be at least 1s"));
}

bool read_size(struct reader *reader, const struct tree *value, void *target)
{
    return expect_text(reader, value) &&
           located(reader, value, size_parse(value->text, target, reader->error));
}

bool read_units(struct reader *reader, const struct tree *value, void *target)
{
    return expect_text(reader, value) &&
           located(reader, value, units_parse(value->text, target, reader->error));
}

bool read_text(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_text(reader, value))
        return false;
    *(const char **)target = policy_keep(reader->policy, value->text);
    return true;
}
