/* What a scheduler asks of systemd. Where there is none, these do nothing. */
#pragma once

#include "base/error.h"

#include <signal.h>

/* What systemd sends to all in a scheduler's scope to stop it, as at a shutdown. Jobs ignore it, so
 * each shepherd knows why its job ends. SIGTERM would reach many jobs before their shepherds. */
#define SCOPE_STOP_SIGNAL SIGURG

/* Moves the caller from the cgroup of a login or a terminal to a scope like that of mete.service,
 * where it can make cgroups for jobs. It stays where the scope would end at an earlier logout. */
bool systemd_leave_login(GError **error);

/* At a user's last logout, logind would delete the shared memory and semaphores of their running
 * jobs. This turns that off until the next boot. Only root's scheduler needs it. */
bool systemd_spare_shared_memory(GError **error);

/* For a unit of Type=notify. */
void systemd_tell_ready(void);
