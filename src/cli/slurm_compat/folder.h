/* The folder of links by which this program answers to Slurm's or PBS's names. */
#pragma once

#include "model/submission.h"

/* The one that the build made or, for a program that was copied alone, one that is made now.
 * NULL on error. Free with g_free. */
char *links_folder(const char *family, const char *const *names, GError **error);
char *slurm_folder(GError **error);

/* If this process finds the commands on its PATH, the job will on its own. */
void slurm_folder_keep_on_path(struct submission *submission);

/* This program's file. NULL on error. Free with g_free. */
char *own_program(GError **error);
