/* The shepherds that this scheduler has started. Starting a program costs as much as a short job,
 * so one that has seen its run through waits for another.  */
#pragma once

#include "base/error.h"
#include "daemon/drivers/direct/local/handover.h"
#include "os/cgroup.h"

struct pool;
struct pool_member;

struct pool *pool_new(void);
/* Ends the idle shepherds. */
void pool_free(struct pool *pool);
/* Ends all of them but one. */
void pool_trim(struct pool *pool);

/* Gives the run to an idle shepherd, or to a new one. It is the caller's until one call below. */
struct pool_member *pool_assign(struct pool *pool, const struct handover *handover, GError **error);

/* Its run's end is stored, so it may have another. It takes over `used`, that run's cgroup. */
void pool_take_back(struct pool *pool, struct pool_member *member, struct cgroup *used);
/* It has died, or may have. */
void pool_dismiss(struct pool_member *member);
/* It sees its run through alone, and then exits. Accepts NULL. */
void pool_let_go(struct pool_member *member);
