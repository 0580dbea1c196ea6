/* Nodes as clients see them. */
#pragma once

#include "daemon/api/request.h"

/* Those from one position in the policy up to another. */
json_t *nodes_json(const struct request *request, int32_t first, int32_t end);
