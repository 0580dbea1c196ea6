/* The local launcher's files: for each run JOB.RUN.record, JOB.RUN.fifo and perhaps JOB.RUN.script
 * and JOB.RUN.nodes, and `boot`, which names the boot in which all of them were last accounted for.
 *
 * Making and deleting a file can cost as much as a short job, so the files of a run that has ended
 * may wait as spare-N.* for the next. */
#pragma once

#include "daemon/drivers/direct/local/record.h"

struct spool;

struct spool *spool_open(const char *state_directory, GError **error);
void spool_free(struct spool *spool);

const char *spool_boot_id(const struct spool *spool);
/* Launching waits for no disk, so after a reboot a missing record proves nothing. */
bool spool_saw_reboot(const struct spool *spool);
/* True if it names no boot: it is new, or has been emptied. */
bool spool_is_blank(const struct spool *spool);
/* Call it once every run of an earlier boot has a record that says so. */
void spool_settle_boot(struct spool *spool);

/* Free with g_free. */
char *spool_path(const struct spool *spool, struct run_id id, const char *kind);
/* A descriptor, or -1. */
int spool_open_file(const struct spool *spool, struct run_id id, const char *kind, int flags);

/* The same for an earlier scheduler's file, which its shepherd still has if it was deleted. */
int spool_recover_file(const struct spool *spool, struct run_id id, const char *kind, int flags);

/* Makes a run's files. `script` may be NULL; only the plan's user can read it. */
bool spool_add(struct spool *spool, struct run_id id, const struct run_plan *plan,
               const char *script, GError **error);
/* Adds the file that PBS_NODEFILE names. */
bool spool_add_nodes(const struct spool *spool, struct run_id id, const struct run_plan *plan,
                     const char *text, GError **error);
/* Leaves a durable record of an earlier boot for a run whose own was lost with it. */
void spool_add_lost(struct spool *spool, struct run_id id);
void spool_remove(const struct spool *spool, struct run_id id);
/* In place of spool_remove, where nothing has the run's FIFO open or will write its record. */
void spool_set_aside(struct spool *spool, struct run_id id, const struct run_plan *plan,
                     bool has_nodes);
/* Takes their runs' names from the files that no launch has used since. Call it soon after. */
void spool_number_spares(struct spool *spool);
void spool_drop_spares(struct spool *spool);

/* struct run_id for each file, so most runs come more than once. Unref it. */
GArray *spool_list(const struct spool *spool);
