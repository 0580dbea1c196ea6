#include "daemon/api/pages.h"

#include "protocol/protocol.h"

#define FEWEST_ON_A_PAGE 100
#define MOST_IDS_ASKED_FOR 100000

bool page_is_full(int64_t began_us, size_t count)
{
    return count >= FEWEST_ON_A_PAGE && g_get_monotonic_time() - began_us >= USER_ALLOWANCE_US;
}

GArray *page_asked_for(const struct request *request)
{
    const json_t *page = json_object_get(request->arguments, "page");
    GArray *ids = page ? g_array_new(false, false, sizeof(int64_t)) : NULL;
    for (size_t i = 0; i < MIN(json_array_size(page), MOST_IDS_ASKED_FOR); i++) {
        int64_t id = json_integer_value(json_array_get(page, i));
        g_array_append_val(ids, id);
    }
    return ids;
}

void page_fill(const struct request *request, const GArray *ids, json_t *reply,
               void (*add)(const struct request *request, int64_t id, void *page), void *page)
{
    int64_t began_us = g_get_monotonic_time();
    unsigned done = 0;
    for (; done < ids->len && !page_is_full(began_us, done); done++)
        add(request, g_array_index(ids, int64_t, done), page);
    if (json_object_get(request->arguments, "page")) {
        json_put_count(reply, "done", done);
    } else if (done < ids->len) {
        json_t *rest = json_array();
        for (; done < ids->len; done++)
            json_array_append_new(rest, json_integer(g_array_index(ids, int64_t, done)));
        json_object_set_new(reply, "rest", rest);
    }
}

struct row_range page_rows_asked_for(const struct request *request, size_t count)
{
    size_t first = MIN((size_t)json_integer_at(request->arguments, "first"), count);
    return (struct row_range){first, MIN(first + PAGE_ROWS, count), count};
}

void page_continue(json_t *reply, const char *key, struct row_range range)
{
    if (range.end < range.count)
        json_object_update_new(reply, json_pack("{s{sI} ss}", PROTOCOL_MORE, "first",
                                                (json_int_t)range.end, PROTOCOL_JOINS, key));
}

json_t *page_of_rows(json_t *rows, struct row_range range)
{
    if (range.first == 0 && range.end == range.count)
        return rows;
    json_t *reply = json_pack("{so}", PROTOCOL_ROWS, rows);
    page_continue(reply, PROTOCOL_ROWS, range);
    return reply;
}
