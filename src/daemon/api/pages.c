#include "daemon/api/pages.h"

json_t *later_pages(const GArray *ids, unsigned page_size)
{
    json_t *pages = json_array();
    for (unsigned i = page_size; i < ids->len; i++) {
        if (i % page_size == 0)
            json_array_append_new(pages, json_array());
        json_array_append_new(json_array_get(pages, i / page_size - 1),
                              json_integer(g_array_index(ids, int64_t, i)));
    }
    return pages;
}

GArray *page_asked_for(const struct request *request, unsigned page_size)
{
    const json_t *page = json_object_get(request->arguments, "page");
    GArray *ids = page ? g_array_new(false, false, sizeof(int64_t)) : NULL;
    for (size_t i = 0; i < MIN(json_array_size(page), page_size); i++) {
        int64_t id = json_integer_value(json_array_get(page, i));
        g_array_append_val(ids, id);
    }
    return ids;
}
