/* The requests behind `mete bank`. Amounts arrive as the user's text, and leave as integer
 * millionths of a unit. Dates arrive as text too, as only the policy knows the time zone. */
#pragma once

#include "daemon/api/request.h"

extern const struct request_type bank_requests[];
