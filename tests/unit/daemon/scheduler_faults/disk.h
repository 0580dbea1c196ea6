/* A disk in memory for SQLite, which can fill up, fail, and lose power. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each count is of the operations that still succeed; below 0, all do. */
struct disk_faults {
    int32_t writes_left;     /* then the disk is full, and the last write is torn */
    int32_t syncs_left;      /* then one fails, though what was written may last */
    int32_t statements_left; /* then one fails, be it a write or a read */
};

#define NO_DISK_FAULTS ((struct disk_faults){-1, -1, -1})

/* Makes it SQLite's default. The faults are borrowed, and may be changed at any time. */
void disk_install(struct disk_faults *faults);
void disk_uninstall(void);

/* These need the database to be closed. A power cut loses what was not synced. */
void disk_cut_power(void);
/* A copy of the database as it is now, and putting that in its place. */
void disk_back_up(void);
void disk_put_backup_back(void);
/* Keeps the database as it is now, and returns to it; that spares creating its tables again. */
void disk_take_snapshot(void);
void disk_return_to_snapshot(void);
