#include "formats/shares_json.h"

json_t *shares_to_json(struct engine *engine)
{
    g_autoptr(GArray) rows = engine_shares(engine);
    json_t *list = json_array();
    for (unsigned i = 0; i < rows->len; i++) {
        const struct share_row *row = &g_array_index(rows, struct share_row, i);
        json_t *shares =
            row->shares == SHARES_PARENT ? json_string("parent") : json_figure(row->shares);
        json_array_append_new(list, json_pack("{so so si so so so so so}", "account",
                                              json_text(row->account), "user", json_text(row->user),
                                              "depth", row->depth, "shares", shares,
                                              "share_fraction", json_figure(row->share_fraction),
                                              "usage", json_figure(row->usage), "usage_fraction",
                                              json_figure(row->usage_fraction), "fairshare",
                                              json_figure(row->factor)));
    }
    return list;
}
