/* The output of one of Slurm's commands, cut into cells.
 *
 * Slurm escapes nothing, so a job's name may hold any separator that its owner could foresee. Cells
 * are therefore ended by a token that is made afresh for each command. */
#pragma once

#include "base/duration.h"

typedef struct slurm_table {
    char *text;
    GPtrArray *cells; /* in `text`; NULL for one that is empty or that Slurm shows as unset */
    unsigned width;
} SlurmTable;

void slurm_table_free(struct slurm_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmTable, slurm_table_free)

struct slurm_token {
    char text[16];
};

struct slurm_token slurm_token_new(void);

/* Takes over `text`, which may be NULL after an error. Every cell ends with `separator`. */
struct slurm_table *slurm_table_cut(char *text, const char *separator, unsigned width,
                                    GError **error);
/* Runs squeue for these fields of --Format, or for these `%` codes of --format. */
struct slurm_table *slurm_table_ask(const char *const *arguments, const char *const *fields,
                                    unsigned width, GError **error);

static inline unsigned slurm_table_rows(const struct slurm_table *table)
{
    return table->cells->len / table->width;
}

static inline const char *const *slurm_table_row(const struct slurm_table *table, unsigned index)
{
    return (const char *const *)table->cells->pdata + (size_t)index * table->width;
}

/* These accept NULL. The number that a cell begins with, or 0. */
int64_t slurm_number(const char *cell);
/* TIME_NONE unless it is Unix seconds. */
int64_t slurm_instant(const char *cell);
/* TIME_NEVER unless it is a duration. */
int64_t slurm_duration(const char *cell);
int64_t slurm_size_mib(const char *cell);

/* The value of `key=` in a list of `key=value` items with this separator; NULL if it is absent or
 * unset. Free with g_free. */
char *slurm_item(const char *list, char separator, const char *key);
