/* Giving the bank an order on a caller's behalf, once for each key, and its receipt. */
#pragma once

#include "bank/order.h"
#include "daemon/api/request.h"

/* A missing operand reads as empty, which every check refuses. */
const char *order_operand(const struct request *request, const char *name);

/* Gives the order its actor, key and note. `earlier_id` is the entry that has that key, or 0. It
 * fails if that entry is another order's. */
bool order_label(const struct request *request, struct bank_order *order, int64_t *earlier_id,
                 GError **error);
/* These return the receipt. The first takes an order that has been labelled. */
json_t *order_apply(struct request *request, const struct bank_order *order, GError **error);
json_t *order_carry_out(struct request *request, struct bank_order *order, GError **error);
/* Of the order that began with this entry. */
json_t *order_repeat_receipt(const struct request *request, int64_t id);

json_t *bank_refund_request(struct request *request, GError **error);
