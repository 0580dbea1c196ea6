/* --mail-type. A message is a notice, which the notifier stores, hands to sendmail and retries. */
#pragma once

#include "daemon/core/scheduler.h"
#include "model/submission.h"

/* What the submitter should know of mail that will not come, or NULL. */
const char *mail_warning(const struct scheduler *scheduler, const struct submission *submission);
/* After the action has been stored. */
void mail_note_action(struct scheduler *scheduler, const struct action *action);
