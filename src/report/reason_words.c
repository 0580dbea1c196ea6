#include "report/reason_words.h"

static const char *const words[REASON_COUNT] = {
    [REASON_PRIORITY] = "Other jobs are ahead",
    [REASON_RESOURCES] = "Too little is free",
    [REASON_NODES_UNAVAILABLE] = "Its nodes are drained or down",
    [REASON_HELD_BY_USER] = "Held",
    [REASON_BEGIN_TIME] = "Its time to begin has not come",
    [REASON_ARRAY_THROTTLE] = "Enough of its array is running",
    [REASON_SOFT_LIMIT] = "Over a soft limit",
    [REASON_DEPENDENCY] = "It depends on another job",
    [REASON_LIMIT] = "A limit has been reached",
    [REASON_FUNDS] = "Its account lacks the units",
    [REASON_LICENSES] = "Too few licences are free",
    [REASON_RESERVATION] = "A reservation is in the way",
    [REASON_INVALID_ACCOUNT] = "It may not use its account",
    [REASON_INVALID_QOS] = "It may not use its QOS",
    [REASON_INVALID_PARTITION] = "Its partition has gone",
    [REASON_PARTITION_ACCESS] = "It may not use its partition",
    [REASON_PARTITION_CONFIG] = "It does not suit its partition",
    [REASON_PARTITION_TIME_LIMIT] = "Its time limit is too long",
    [REASON_BAD_CONSTRAINTS] = "No nodes have what it needs",
    [REASON_DEPENDENCY_NEVER_SATISFIED] = "Its dependency could not be met",
    [REASON_IMPORTED] = "Imported from a history",
    [REASON_HELD_BY_ADMIN] = "Held by an operator",
    [REASON_PARTITION_DOWN] = "Its partition is down",
    [REASON_STARTING] = "Starting",
    [REASON_START_FAILED] = "Its start failed",
    [REASON_ENDING] = "Ending",
    [REASON_CHANGE_REFUSED] = "A change to it was refused",
    [REASON_WOULD_START] = "mete would start it now",
    [REASON_WOULD_REFUSE] = "mete would refuse it",
};

const char *reason_words(enum reason reason)
{
    return words[reason] ? words[reason] : reason_name(reason);
}
