#include "formats/shares_json.h"

#include <math.h>

static json_t *row_to_json(const struct share_row *row)
{
    json_t *shares =
        row->shares == SHARES_PARENT ? json_string("parent") : json_figure(row->shares);
    return json_pack("{so so si so so so so so}", "account", json_text(row->account), "user",
                     json_text(row->user), "depth", row->depth, "shares", shares, "share_fraction",
                     json_figure(row->share_fraction), "usage", json_figure(row->usage),
                     "usage_fraction", json_figure(row->usage_fraction), "fairshare",
                     json_figure(row->factor));
}

json_t *share_rows_to_json(const GArray *rows)
{
    /* By depth, the part of the cluster that the rows now at that depth divide. */
    g_autofree double *to_divide = g_new(double, rows->len + 1);
    to_divide[0] = 1;
    double all_usage = g_array_index(rows, struct share_row, 0).usage;
    json_t *list = json_array();
    for (unsigned i = 0; i < rows->len; i++) {
        const struct share_row *row = &g_array_index(rows, struct share_row, i);
        bool has_own = row->shares != SHARES_PARENT;
        double promised = to_divide[row->depth] * (has_own ? row->share_fraction : 1);
        to_divide[row->depth + 1] = promised;
        json_t *json = row_to_json(row);
        json_put_figure(json, "promised_share", has_own ? promised : NAN);
        json_put_figure(json, "delivered_share", all_usage > 0 ? row->usage / all_usage : NAN);
        json_array_append_new(list, json);
    }
    return list;
}

json_t *shares_to_json(struct engine *engine)
{
    g_autoptr(GArray) rows = engine_shares(engine);
    return share_rows_to_json(rows);
}
