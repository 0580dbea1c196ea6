/* What the readers of sacctmgr's dumps, tables and commands share: its records, which are accounts,
 * users in accounts, and QOS. */
#pragma once

#include "formats/slurm/site.h"

/* `parent` is the account above, or NULL. A QOS that another file has given is added to. */
struct slurm_entry *slurm_record_add(struct slurm_site *site, const char *kind, const char *name,
                                     const char *parent, const struct slurm_place *place,
                                     GError **error);
/* The records of that name, or NULL. A user has one for each account. */
const GPtrArray *slurm_records(const struct slurm_site *site, const char *kind, const char *name);
/* Takes `Key=value` as sacctmgr does: the key may be cut short, and lists take `+=` and `-=`. */
bool slurm_record_assign(struct slurm_site *site, struct slurm_entry *record,
                         const char *assignment, const struct slurm_place *place, GError **error);
/* Sets a key as it stands. The texts are copied. */
bool slurm_record_set(struct slurm_site *site, struct slurm_entry *record, const char *key,
                      const char *value, const struct slurm_place *place, GError **error);

/* The cells of a table's row. `rule` is the row of dashes that gives the columns' widths, or NULL
 * where `|` parts them. */
GStrv slurm_split_row(const char *line, const char *rule);

/* Whether the line calls sacctmgr or scontrol. */
bool slurm_is_command(const char *line);
bool slurm_parse_command(struct slurm_site *site, const char *line, const struct slurm_place *place,
                         GError **error);
/* `Key=value` words, of which the first may begin a new reservation. */
bool slurm_parse_reservation_words(struct slurm_site *site, char **words,
                                   const struct slurm_place *place, GError **error);
