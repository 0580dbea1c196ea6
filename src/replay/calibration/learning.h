/* `mete calibrate`: a policy from a history, with the evidence in its comments. */
#pragma once

#include "replay/calibration/calibration.h"
#include "replay/calibration/orders.h"

#define LEARNING_STEPS (CALIBRATION_STEPS + ORDER_STEPS + 1)

/* What `mete calibrate --json` prints; docs/calibration.md has the keys. NULL on error. */
json_t *learning_run(const struct inference_request *request, int32_t workers, GError **error);
