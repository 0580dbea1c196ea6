#include "daemon/core/driver.h"

const char *driver_mode_name(enum driver_mode mode)
{
    static const char *const names[] = {"observe", "advise", "control"};
    return names[mode];
}

void driver_free(struct driver *driver)
{
    if (driver)
        driver->ops->free(driver);
}

bool driver_recover(struct driver *driver, GError **error)
{
    return !driver->ops->recover || driver->ops->recover(driver, error);
}

void driver_reset(struct driver *driver)
{
    if (driver->ops->reset)
        driver->ops->reset(driver);
}

void driver_poll(struct driver *driver)
{
    if (driver->ops->poll)
        driver->ops->poll(driver);
}

bool driver_may_start(const struct driver *driver)
{
    return !driver->ops->may_start || driver->ops->may_start(driver);
}

void driver_prepare(struct driver *driver)
{
    if (driver->ops->prepare)
        driver->ops->prepare(driver);
}

void driver_committed(struct driver *driver)
{
    if (driver->ops->committed)
        driver->ops->committed(driver);
}

void driver_start(struct driver *driver, struct run_id run)
{
    if (driver->ops->start)
        driver->ops->start(driver, run);
}

bool driver_has_launched(const struct driver *driver, struct run_id run)
{
    return !driver->ops->has_launched || driver->ops->has_launched(driver, run);
}

void driver_stop(struct driver *driver, struct run_id run, int64_t grace_s)
{
    if (driver->ops->stop)
        driver->ops->stop(driver, run, grace_s);
}

void driver_signal(struct driver *driver, struct run_id run, int32_t signal, bool shell_only)
{
    if (driver->ops->signal)
        driver->ops->signal(driver, run, signal, shell_only);
}

void driver_set_limit(struct driver *driver, struct run_id run, int64_t limit_s)
{
    if (driver->ops->set_limit)
        driver->ops->set_limit(driver, run, limit_s);
}

void driver_suspend(struct driver *driver, struct run_id run, bool suspends)
{
    if (driver->ops->suspend)
        driver->ops->suspend(driver, run, suspends);
}

char *driver_waste(const struct driver *driver, const char *user)
{
    return driver->ops->waste ? driver->ops->waste(driver, user) : NULL;
}

void driver_describe_run(const struct driver *driver, struct run_id run, json_t *job)
{
    if (driver->ops->describe_run)
        driver->ops->describe_run(driver, run, job);
}

bool driver_visit(struct driver *driver, struct run_id run, int64_t token)
{
    if (driver->ops->visit)
        driver->ops->visit(driver, run, token);
    return driver->ops->visit != NULL;
}

void driver_flush(struct driver *driver)
{
    if (driver->ops->flush)
        driver->ops->flush(driver);
}

int64_t driver_next_due_s(struct driver *driver)
{
    return driver->ops->next_due_s ? driver->ops->next_due_s(driver) : TIME_NEVER;
}

bool driver_allows_request(const struct driver *driver, const char *name, GError **error)
{
    return !driver->ops->allows_request || driver->ops->allows_request(driver, name, error);
}

enum reason driver_job_reason(const struct driver *driver, int64_t job_id, enum reason reason)
{
    return driver->ops->job_reason ? driver->ops->job_reason(driver, job_id, reason) : reason;
}

void driver_annotate_job(const struct driver *driver, int64_t job_id, json_t *why)
{
    if (driver->ops->annotate_job)
        driver->ops->annotate_job(driver, job_id, why);
}

const char *driver_problem(const struct driver *driver)
{
    return driver->ops->problem ? driver->ops->problem(driver) : NULL;
}

json_t *driver_status(const struct driver *driver)
{
    return driver->ops->status ? driver->ops->status(driver) : json_null();
}

int64_t driver_lowest_job_id(const struct driver *driver)
{
    return driver->ops->lowest_job_id ? driver->ops->lowest_job_id(driver) : 0;
}

void driver_policy_changed(struct driver *driver)
{
    if (driver->ops->policy_changed)
        driver->ops->policy_changed(driver);
}
