/* A cluster cut into parts whose nodes the same jobs could use, so that all who wait for one node
 * of a part wait for all. */
#pragma once

#include "replay/run_log.h"

#define NODE_PARTS_MAX 64 /* so that a set of them is a word */

typedef struct node_parts {
    const struct run_log *log;
    uint32_t count;
    uint64_t *of_usable; /* for each of the log's sets, the parts that it reaches */
    uint64_t *of_run;    /* the parts that each run had nodes of; NULL if there is just one */
    int32_t *before;     /* for each part and node, how many earlier nodes are in that part */
    int32_t node_count;
} NodeParts;

struct node_parts node_parts_of(const struct run_log *log);
void node_parts_clear(struct node_parts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NodeParts, node_parts_clear)

/* Sets of parts, for a run of the log: those that it could use, and those that it did. */
uint64_t node_parts_wanted(const struct node_parts *parts, size_t run);
uint64_t node_parts_held(const struct node_parts *parts, size_t run);
/* How much of its cores it had in one of the latter, from 0 to 1. */
double node_parts_fraction(const struct node_parts *parts, size_t run, uint32_t part);
