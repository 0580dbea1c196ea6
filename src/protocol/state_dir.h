/* The directory in which a scheduler lives. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define STATE_SYSTEM_DIR "/var/lib/mete"

#define STATE_SOCKET "socket"
#define STATE_LOCK "lock"
#define STATE_STANDBY "standby"
#define STATE_DATABASE "mete.db"
#define STATE_WITNESS "witness"
#define STATE_SPOOL "spool"
#define STATE_LOG "log"
#define STATE_SLURM "slurm"

/* The absolute path: `option` (may be NULL), else METE_STATE, else the system's if a scheduler
 * runs there, else the user's own. Root has the system's also while neither is served, if it has a
 * database. Free with g_free. */
char *state_dir_find(const char *option);
bool state_dir_has_database(const char *state_dir);

/* What to tell root if other users cannot get through to the directory, else NULL. Free with
 * g_free. */
char *state_dir_access_notice(const char *state_dir);

/* Creates the directory if need be, and takes the lock that keeps a second scheduler out. Returns
 * the descriptor that holds the lock, or -1. It refuses a database that has evidently been lost or
 * damaged, and locks one that is there. */
int state_dir_lock(const char *state_dir, GError **error);
/* Likewise, as the lock's own file may be deleted. Never close the descriptor: that would drop
 * SQLite's locks too. */
int state_dir_lock_database(const char *state_dir, GError **error);
/* False if the file's header is not that of a scheduler's database, but a backup's or none. */
bool state_dir_database_is_live(int database);
/* Of one of its files, to tell whether that has been replaced; 0 if there is none. */
ino_t state_dir_inode(const char *path);
/* Only for a process that has neither of those locks, nor the database open. */
bool state_dir_is_locked(const char *state_dir);

/* Shows that this process waits to take over, until the descriptor is closed; or returns -1. */
int state_dir_mark_standby(const char *state_dir, GError **error);
bool state_dir_has_standby(const char *state_dir);

/* Leaves word, for any user to read, that jobs go to Slurm, and with which SLURM_CONF. */
bool state_dir_mark_slurm(const char *state_dir, GError **error);
/* Takes back any word that jobs go to another scheduler. */
void state_dir_unmark(const char *state_dir);
/* NULL if they do not go to Slurm; "" for Slurm's default. Free with g_free. */
char *state_dir_slurm_conf(const char *state_dir);
