/* What a history does not say of its site: the machine, and the tree of accounts. */
#pragma once

#include "analysis/held.h"
#include "model/policy.h"

typedef struct site_facts {
    double capacity[HELD_COUNT]; /* 0: unknown */
    GHashTable *parents;         /* from an account's name to that of the one above it */
    GHashTable *nodes;           /* from a node's name to the index of its type, plus 1 */
    GArray *node_types;
    bool lacks_memory; /* some node does not state it */
    GString *guess;
    GStringChunk *strings;
} SiteFacts;

struct node_type_facts {
    int64_t amounts[HELD_COUNT];
    const char *gpu_type; /* NULL unless all its GPUs have the same */
    const char *name;     /* `64 CPUs, 512G, 4 a100`; set by site_facts_add_node */
};

void site_facts_init(struct site_facts *site);
void site_facts_clear(struct site_facts *site);

/* These copy their text. */
void site_facts_add_node(struct site_facts *site, const char *name, struct node_type_facts type);
void site_facts_add_account(struct site_facts *site, const char *name, const char *parent);
void site_facts_add_nodes_of(struct site_facts *site, const struct policy *policy);

/* NULL at the top, and for an account that is not known. */
const char *site_facts_parent(const struct site_facts *site, const char *account);

/* The type of the nodes of a host list. Nodes that are not known go by their names without the
 * numbers, as `gpu#`. Borrowed until the next call. */
struct node_type_facts site_facts_type_of(struct site_facts *site, const char *node_list);
