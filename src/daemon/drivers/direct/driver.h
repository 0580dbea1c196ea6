/* The driver that launches stored runs itself, on this machine, and takes in their ends. */
#pragma once

#include "daemon/core/driver.h"

extern const struct driver_ops direct_driver_ops;
