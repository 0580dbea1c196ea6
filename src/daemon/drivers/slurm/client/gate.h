/* The gate: a licence that a Lua script adds to every job, and that mete's reservation holds.
 * These make the files that a cluster needs for it. Free every result with g_free. */
#pragma once

#include "formats/slurm/site.h"

#define GATE_LICENSE_COUNT 1000000
#define GATE_LICENSE_SETTING GATE_LICENSE ":" G_STRINGIFY(GATE_LICENSE_COUNT)
#define GATE_RESERVATION "gate"
/* A job asks for 1, and for 2 after an edit; for this once its owner has changed its licences. */
#define GATE_COUNT_AFTER_NEW_LICENSES 3
/* In the comment of a job that has a list of partitions, and was submitted with no time limit. */
#define GATE_NO_TIME_MARK "; no time named"
/* Ends the comment of a job that has a choice of licences, with `a|b` after it. */
#define GATE_CHOICE_MARK "; licences "
/* Some releases from 23.02 to 24.05 take an empty value for no change. */
#define NO_LICENSES ","
#define GATE_SCRIPT_NAME "job_submit.lua"
#define GATE_CONF_NAME "slurm.conf.add"

bool gate_has_lua(const struct slurm_entry *cluster);
/* Lines for slurm.conf, with what the site's own lines of those keys hold. */
char *gate_conf_lines(const struct slurm_entry *cluster);

/* One file that runs `site_script` (which may be NULL) and then the gate. */
char *gate_script(const char *site_script);
bool gate_script_is_ours(const char *script);
/* What gate_script was given, or all of a script that is not ours; NULL if that is nothing. */
char *gate_script_site_part(const char *script);
/* The text of a Lua script, or NULL. */
char *gate_script_read(const char *path, GError **error);
