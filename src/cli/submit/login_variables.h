/* `--get-user-env`. The job runs on this machine, so its submitter's own login will do. */
#pragma once

#include "model/submission.h"

const char *login_shell(void);

/* Adds what a new login sets, where the job has no variable of that name or only the plain PATH. */
bool login_variables_add(struct submission *submission, GError **error);
