/* A Slurm site's configuration as it is written: entries that hold `Key=value` settings. */
#pragma once

#include "base/error.h"

/* The licence by which mete holds jobs back. It is no part of the site's own policy. */
#define GATE_LICENSE "gate"

struct slurm_setting {
    const char *key;
    const char *value;
    const char *file;
    int line;
    bool used; /* someone has asked for it */
};

struct slurm_entry {
    const char *kind; /* `node`, `node set`, `partition`, `account`, `user`, `QOS`, `reservation`,
                         `cluster` */
    const char *name;
    const char *file;
    int line;
    GArray *settings;
};

/* The arrays hold entries in the order written. All text lives as long as the site. */
typedef struct slurm_site {
    struct slurm_entry *cluster; /* the settings that stand alone in slurm.conf */
    GPtrArray *nodes;
    GPtrArray *node_sets;
    GPtrArray *partitions;
    GPtrArray *associations; /* accounts and users; `ParentName` gives the account above */
    GPtrArray *qos;
    GPtrArray *reservations;

    GPtrArray *entries;
    GHashTable *records; /* of sacctmgr, for those who come to add to one */
    GStringChunk *texts;
    size_t setting_count;
    size_t bytes_read;
} SlurmSite;

struct slurm_site *slurm_site_new(void);
void slurm_site_free(struct slurm_site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmSite, slurm_site_free)

/* Each of these adds what a text holds. Errors call it `file`, and give the line. */
typedef bool slurm_parser(struct slurm_site *site, const char *text, const char *file,
                          GError **error);
/* slurm.conf, the output of `scontrol -o show partition`, or an exported policy with its commands.
 * Includes start beside `file`. */
slurm_parser slurm_parse_conf;
/* The output of `scontrol show config`. */
slurm_parser slurm_parse_shown_config;
/* The file of `sacctmgr dump`, the table of `sacctmgr show associations`, or sacctmgr commands. */
slurm_parser slurm_parse_accounts;
/* The table of `sacctmgr show qos`, with `|` or in columns, or the QOS of a dump. */
slurm_parser slurm_parse_qos;
/* The output of `scontrol show reservation`. */
slurm_parser slurm_parse_reservations;

/* The same from a file, in any encoding and with any line ending that a job file may have. */
bool slurm_site_read(struct slurm_site *site, const char *path, slurm_parser *parse,
                     GError **error);

/* `keys` is one key, or its spellings as in `Feature,Features`, in any case. A setting that is
 * empty or that Slurm shows as unset gives NULL. */
const struct slurm_setting *slurm_setting(const struct slurm_entry *entry, const char *keys);
const char *slurm_value(const struct slurm_entry *entry, const char *keys);
/* The value as written, without counting as a use. */
const char *slurm_peek(const struct slurm_entry *entry, const char *key);
/* Of two keys, the one that Slurm heeds: the first, if it is given. */
const char *slurm_prevailing_key(const struct slurm_entry *entry, const char *first,
                                 const char *second);
/* For settings that a reader has dealt with by ignoring them. */
#define slurm_mark_used(entry, keys) (void)slurm_setting(entry, keys)
/* Whether the value is a list that has `item`, in any case. */
bool slurm_value_has(const struct slurm_entry *entry, const char *keys, const char *item);
/* The items of a value such as `a,b`; none if it is unset. Free with g_strfreev. */
GStrv slurm_items(const struct slurm_entry *entry, const char *keys);
/* Whether AccountingStorageEnforce has or implies `associations`, `qos` or `limits`. */
bool slurm_enforces(const struct slurm_entry *cluster, const char *what);
/* Whether a list of the form `a,b,c` (or NULL) has this item, in any case. */
bool slurm_list_has(const char *list, const char *item);

/* For the parsers. `place` gives the file and line, and the entry is the site's. */
struct slurm_place {
    const char *file;
    int line;
};
#define slurm_failure(place, error, ...)                                                           \
    ((void)failure(error, __VA_ARGS__),                                                            \
     g_prefix_error(error, "%s:%d: ", (place)->file, (place)->line), false)

const char *slurm_site_keep(struct slurm_site *site, const char *text);
/* NULL if the name could not stand in a policy. */
struct slurm_entry *slurm_entry_new(struct slurm_site *site, const char *kind, const char *name,
                                    const struct slurm_place *place, GError **error);
/* Replaces an earlier setting of the key. The texts must live as long as the site. */
bool slurm_entry_set(struct slurm_site *site, struct slurm_entry *entry,
                     struct slurm_setting setting, GError **error);
/* Counts text that a parser has made towards the most that a site may hold. */
bool slurm_site_afford(struct slurm_site *site, size_t bytes, GError **error);
/* Appends a file's text, which counts towards the most that a site may hold. */
bool slurm_site_load(struct slurm_site *site, const char *path, GString *text, GError **error);
/* Takes the next line out of a text that it changes in place; NULL at the end. */
char *slurm_next_line(char **cursor, struct slurm_place *place);
