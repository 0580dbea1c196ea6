/* Reads a scenario's `communities`. */
#pragma once

#include "formats/policy/reader.h"

/* The target is a struct scenario, whose policy is the reader's. */
value_reader read_communities;
