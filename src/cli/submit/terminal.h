/* An interactive job's pseudo-terminal. This process makes it and holds the master; the job opens
 * the other end by its name, with its owner's rights. The scheduler carries none of the bytes. */
#pragma once

#include "model/submission.h"

typedef struct terminal Terminal;

/* Makes the submission an interactive one. From here on SIGINT, SIGTERM and SIGHUP wait for
 * terminal_relay. NULL on error. */
struct terminal *terminal_open(struct submission *submission, GError **error);
/* Puts the user's terminal back as it was. */
void terminal_free(struct terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_free)

/* Copies between the user and the job. Returns 0 once `job_ended` can be read and all output has
 * been shown, or the signal that told this process to stop. */
int terminal_relay(struct terminal *terminal, const char *job_id, int job_ended);
