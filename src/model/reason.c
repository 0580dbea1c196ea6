#include "model/reason.h"

#include <glib.h>

static const char *const names[REASON_COUNT] = {
    [REASON_PRIORITY] = "Priority",
    [REASON_RESOURCES] = "Resources",
    [REASON_NODES_UNAVAILABLE] = "ReqNodeNotAvail",
    [REASON_HELD_BY_USER] = "JobHeldUser",
    [REASON_BEGIN_TIME] = "BeginTime",
    [REASON_ARRAY_THROTTLE] = "JobArrayTaskLimit",
    [REASON_SOFT_LIMIT] = "SoftLimit",
    [REASON_DEPENDENCY] = "Dependency",
    [REASON_LIMIT] = "Limit",
    [REASON_FUNDS] = "Funds",
    [REASON_LICENSES] = "Licenses",
    [REASON_RESERVATION] = "Reservation",
    [REASON_INVALID_ACCOUNT] = "InvalidAccount",
    [REASON_INVALID_QOS] = "InvalidQOS",
    [REASON_INVALID_PARTITION] = "InvalidPartition",
    [REASON_PARTITION_ACCESS] = "PartitionAccess",
    [REASON_PARTITION_CONFIG] = "PartitionConfig",
    [REASON_PARTITION_TIME_LIMIT] = "PartitionTimeLimit",
    [REASON_BAD_CONSTRAINTS] = "BadConstraints",
    [REASON_DEPENDENCY_NEVER_SATISFIED] = "DependencyNeverSatisfied",
    [REASON_IMPORTED] = "Imported",
    [REASON_HELD_BY_ADMIN] = "JobHeldAdmin",
    [REASON_PARTITION_DOWN] = "PartitionDown",
    [REASON_STARTING] = "Starting",
    [REASON_START_FAILED] = "StartFailed",
    [REASON_ENDING] = "Ending",
    [REASON_CHANGE_REFUSED] = "Refused",
    [REASON_WOULD_START] = "WouldStart",
    [REASON_WOULD_REFUSE] = "WouldRefuse",
};

const char *reason_name(enum reason reason)
{
    return names[reason];
}

enum reason reason_named(const char *name)
{
    for (enum reason reason = REASON_NONE; reason < REASON_COUNT; reason++)
        if (g_strcmp0(names[reason], name) == 0)
            return reason;
    return REASON_NONE;
}
