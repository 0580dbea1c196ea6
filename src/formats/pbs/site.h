/* A PBS site's configuration, read into the same entries as a Slurm site's. */
#pragma once

#include "formats/slurm/import.h"

/* maui.cfg or moab.cfg. */
slurm_parser maui_parse_config;
/* The output of `qmgr -c 'print server'`, and of `print node`. */
slurm_parser pbs_parse_qmgr;
/* The output of `pbsnodes -a`. */
slurm_parser pbs_parse_nodes;
/* A table of Gold's or MAM's balances, with a heading. */
slurm_parser gold_parse_balances;

/* The one of those that is for this text, or NULL. */
slurm_parser *pbs_parser_for(const char *text);
bool gold_is_balances(const char *text);

/* So many of Gold's credits are a service unit; 0 if that is not known. NULL on error. */
struct slurm_import *pbs_import(struct slurm_site *site, double credits_per_unit, GError **error);

/* Entries of one kind and name are one: a queue may be described both by qmgr and as a class. The
 * kinds are `node`, `queue`, `user`, `group`, `account`, `QOS`, `pool` and `reservation`. */
struct slurm_entry *pbs_entry(struct slurm_site *site, const char *kind, const char *name,
                              const struct slurm_place *place, GError **error);
/* NULL if there is none. */
struct slurm_entry *pbs_find(const struct slurm_site *site, const char *kind, const char *name);
/* With `adds`, the value goes on the end of the key's list. */
bool pbs_set(struct slurm_site *site, struct slurm_entry *entry, const char *key, const char *value,
             bool adds, const struct slurm_place *place, GError **error);
/* PBS's `64gb` or `2mw`; a bare number counts `bare_bytes`. Rounded down. */
bool pbs_size_parse(const char *text, int64_t bare_bytes, int64_t *size_mib, GError **error);
