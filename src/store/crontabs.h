/* Users' tables of recurring jobs. A line has at most one unfinished job. */
#pragma once

#include "store/store.h"

#include <sys/types.h>

typedef struct cron_line {
    uid_t uid;
    gid_t gid;
    int64_t number;   /* in the table's text */
    char *times;      /* `30 2 * * mon` */
    char *submission; /* as JSON */
    int64_t job_id;   /* 0 while it has none */
    int64_t due_s;    /* when it is then next tried */
    bool is_disabled; /* since a job of it was cancelled */
    char *problem;    /* NULL, or why its last job was refused */
} CronLine;

void crontab_store_create_tables(struct store *store);

/* Takes away the user's lines. `text` may be NULL. */
void crontab_store_replace(struct store *store, uid_t uid, const char *text);
void crontab_store_add_line(struct store *store, const struct cron_line *line);
/* Its job, its due time and its problem. */
void crontab_store_update_line(struct store *store, const struct cron_line *line);
/* Returns whether the job was a line's. */
bool crontab_store_note_end(struct store *store, int64_t job_id, bool disables);

/* NULL if the user has none. Free with g_free. */
char *crontab_store_text(struct store *store, uid_t uid);
/* Arrays of struct cron_line: a user's, and at most so many of those that need a job and are due to
 * be tried. Unref them. */
GPtrArray *crontab_store_lines(struct store *store, uid_t uid);
GPtrArray *crontab_store_due_lines(struct store *store, int64_t now_s, int64_t most);
/* TIME_NEVER if no line needs a job. */
int64_t crontab_store_next_due_s(struct store *store);
