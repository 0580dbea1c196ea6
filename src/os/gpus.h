/* Finds GPUs through the files of NVIDIA's and AMD's drivers, with no vendor's library. */
#pragma once

#include "model/policy.h"

/* Fills hardware->gpus in the devices' order. `root` holds proc/ and sys/. `visible`, unless it is
 * NULL, lists the only devices to count, by index or UUID. The types' names are interned. */
void gpus_discover(const char *root, char *const *visible, struct hardware *hardware);
