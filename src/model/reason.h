/* Why a job waits, was refused or was ended, in one word: Slurm's, where it has one.
 * The words are stored and printed, so they never change. The numbers are neither, and may. */
#pragma once

enum reason {
    REASON_NONE,

    /* A job waits. From REASON_DEPENDENCY on, it may also be refused for it. */
    REASON_PRIORITY,
    REASON_RESOURCES,
    REASON_NODES_UNAVAILABLE,
    REASON_HELD_BY_USER,
    REASON_BEGIN_TIME,
    REASON_ARRAY_THROTTLE,
    REASON_SOFT_LIMIT,
    REASON_DEPENDENCY,
    REASON_LIMIT,
    REASON_FUNDS,
    REASON_LICENSES,
    REASON_RESERVATION,

    /* The policy cannot run it. */
    REASON_INVALID_ACCOUNT,
    REASON_INVALID_QOS,
    REASON_INVALID_PARTITION,
    REASON_PARTITION_ACCESS,
    REASON_PARTITION_CONFIG,
    REASON_PARTITION_TIME_LIMIT,
    REASON_BAD_CONSTRAINTS,

    /* It has ended without a run here. */
    REASON_DEPENDENCY_NEVER_SATISFIED,
    REASON_IMPORTED,

    /* What only a driver that follows another scheduler can know. */
    REASON_HELD_BY_ADMIN,
    REASON_PARTITION_DOWN,
    REASON_STARTING,
    REASON_START_FAILED,
    REASON_ENDING,
    REASON_CHANGE_REFUSED,
    REASON_WOULD_START,
    REASON_WOULD_REFUSE,

    REASON_COUNT,
};

/* NULL for REASON_NONE. */
const char *reason_name(enum reason reason);
/* REASON_NONE for NULL, and for any other word. */
enum reason reason_named(const char *name);
