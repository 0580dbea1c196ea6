/* The --notify command, which may be slow or fail, and what it must have heard in the end. */
#pragma once

#include "world.h"

void listener_call(struct world *world, const char *input, void *tag);
/* Ends the calls whose time has come. */
void listener_advance(struct world *world);
/* When the next ends, or TIME_NEVER. */
int64_t listener_next_s(const struct world *world);
void listener_audit(struct world *world);
