#include "base/names.h"

void names_init(struct names *names)
{
    names->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    names->texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names->texts, NULL);
}

void names_release(struct names *names)
{
    g_hash_table_unref(names->numbers);
    g_ptr_array_unref(names->texts);
}

uint32_t names_find(const struct names *names, const char *text)
{
    return text ? GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, text)) : NO_NAME;
}

uint32_t names_number(struct names *names, const char *text)
{
    if (!text || !*text)
        return NO_NAME;
    uint32_t number = names_find(names, text);
    if (number != NO_NAME)
        return number;
    number = names->texts->len;
    g_ptr_array_add(names->texts, g_strdup(text));
    g_hash_table_insert(names->numbers, names->texts->pdata[number], GUINT_TO_POINTER(number));
    return number;
}
