/* --mail-type. A message is a notice, which the notifier stores, hands to sendmail and retries. */
#pragma once

#include "engine/engine.h"
#include "model/submission.h"
#include "store/jobs.h"

/* What the submitter should know of mail that will not come, or NULL. */
const char *mail_warning(const struct submission *submission, bool has_sendmail);
/* The message that an action calls for once it has been stored, or NULL. Free with g_free. */
char *mail_about(struct store *store, const struct action *action);
/* Likewise, one that is sent whatever the job's --mail-type. */
char *mail_to_owner(struct store *store, const struct stored_job *job, const char *what,
                    const char *sentence);
