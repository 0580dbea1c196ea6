/* One policy on the machine of another. */
#include "formats/policy/reader.h"

/* Gives `to` the `nodes` of `from`, which may be NULL, or none if that has none. */
static void move_nodes(struct tree *to, struct tree *from)
{
    struct tree *old = tree_child(to, "nodes");
    if (old)
        g_ptr_array_remove(to->children, old);
    guint index = 0;
    if (from && g_ptr_array_find(from->children, tree_child(from, "nodes"), &index)) {
        struct tree *nodes = g_ptr_array_steal_index(from->children, index);
        g_autofree char *key = g_steal_pointer(&nodes->key);
        tree_append(to, key, nodes);
    }
}

bool policy_source_swap_machine(struct policy_source *source, const char *name, GError **error)
{
    g_autoptr(PolicySource) machine = policy_source_load(name, NULL, error);
    if (!machine)
        return false;
    if (!policy_source_has_nodes(machine))
        return failure(error, "%s has no `nodes`, so it describes no machine", name);
    move_nodes(source->root, machine->root);
    const struct tree *ours = tree_given(source->root, "partitions");
    const struct tree *theirs = tree_given(machine->root, "partitions");
    for (guint i = 0; ours && ours->kind == TREE_MAP && i < ours->children->len; i++) {
        struct tree *partition = tree_at(ours, i);
        if (partition->kind == TREE_BLANK)
            partition->kind = TREE_MAP;
        if (partition->kind == TREE_MAP)
            move_nodes(partition, theirs ? tree_child(theirs, partition->key) : NULL);
    }
    return true;
}
