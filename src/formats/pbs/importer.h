/* What the parts of a PBS site's import share. They write with the tools of Slurm's. */
#pragma once

#include "formats/pbs/site.h"
#include "formats/slurm/import/importer.h"

/* Maui's name for the entry whose settings the others of its kind take. */
#define DEFAULT_ENTRY "DEFAULT"
#define CREDITS_KEY "credits per unit"

#define kind_foreach(entry, importer, wanted)                                                      \
    entries_foreach (const struct slurm_entry, entry, (importer)->site->entries)                   \
        if (g_str_equal((entry)->kind, wanted))

static inline bool is_default(const struct slurm_entry *entry)
{
    return g_strcmp0(entry->name, DEFAULT_ENTRY) == 0;
}

/* `entry` if it has one of the keys, or else the default of its kind if there is one. */
const struct slurm_entry *holder_of(struct importer *importer, const struct slurm_entry *entry,
                                    const char *keys);
/* A `+` or `-` after it, as in a fair-share target, is passed over. */
double pbs_number(struct importer *importer, const struct slurm_entry *entry, const char *keys,
                  double fallback);
/* `[[[DD:]HH:]MM:]SS`; 0 if it is unset or unlimited. */
int64_t pbs_duration(struct importer *importer, const struct slurm_entry *entry, const char *keys);
/* The items of a list, without any `@host`. */
GPtrArray *pbs_names(struct importer *importer, const struct slurm_entry *entry, const char *keys);
/* Maui's default QOS is `normal`. */
const char *pbs_qos_name(const char *name);
bool has_accounts(const struct importer *importer);
/* A host list of the nodes that the key names, or NULL. */
const char *pbs_host_list(struct importer *importer, const struct slurm_entry *entry,
                          const char *key);
/* The weight that turns a credential's PRIORITY into a job's. */
double credential_weight(struct importer *importer, const char *key);

import_step write_queues, write_pbs_qos, write_pbs_accounts, write_pbs_limits, write_pbs_ordering,
    write_standing_reservations;
