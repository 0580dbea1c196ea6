/* The shepherds that this scheduler has started. Starting a program costs as much as a short job,
 * so one that has seen its run through waits for another.  */
#pragma once

#include "base/error.h"
#include "daemon/drivers/direct/local/handover.h"
#include "os/cgroup.h"

struct crew;
struct crew_member;

struct crew *crew_new(void);
/* Ends the idle shepherds. */
void crew_free(struct crew *crew);
/* Ends all of them but one. */
void crew_trim(struct crew *crew);

/* Gives the run to an idle shepherd, or to a new one. It is the caller's until one call below. */
struct crew_member *crew_assign(struct crew *crew, const struct handover *handover, GError **error);

/* Its run's end is stored, so it may have another. `used` is that run's cgroup. */
void crew_take_back(struct crew *crew, struct crew_member *member, const struct cgroup *used);
/* It has died, or may have. */
void crew_dismiss(struct crew_member *member);
/* It sees its run through alone, and then exits. Accepts NULL. */
void crew_let_go(struct crew_member *member);
