/* The live scheduler's policy: built for this machine, and remembered in the store. */
#pragma once

#include "formats/policy_file.h"
#include "store/store.h"

struct policy *site_policy_build(const struct policy_source *source, GError **error);
/* Loads and checks a preset or a file, and gives its text with all that it extends. *origin is set
 * to a name that means the same in any directory. Free both with g_free. `cluster` is as for
 * policy_source_underlay, and only serves the check. */
char *site_policy_read(const char *name, const char *cluster, char **origin, GError **error);
struct policy *site_policy_from_text(const char *text, GError **error);

/* The text with an external driver's cluster, if there is one, laid under it. Free with g_free. */
char *site_policy_over_cluster(const char *text, const char *cluster, GError **error);

/* Decides on the policy for a start, and remembers it: `name`, else the last one's file as it is
 * now, else its remembered text (which adds a notice), else the default. */
bool site_policy_choose(struct store *store, const char *name, GPtrArray *notices, GError **error);
void site_policy_remember(struct store *store, const char *origin, const char *text);
void site_policy_remember_cluster(struct store *store, const char *cluster);

/* What is remembered, or NULL. Free with g_free. */
char *site_policy_origin(struct store *store);
char *site_policy_text(struct store *store);
char *site_policy_cluster(struct store *store);
/* The remembered text over the remembered cluster: what the engine goes by. */
char *site_policy_in_force(struct store *store, GError **error);

/* A sentence for a local scheduler whose policy has several nodes, or more GPUs than the driver;
 * else NULL. Free with g_free. */
char *site_policy_local_notice(const struct policy *policy);
