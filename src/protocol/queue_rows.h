/* The queue as plain rows, which cost a tenth of what JSON does: one line a job, with these fields
 * between tabs. Text is printable, so it holds neither. A field that does not apply is empty. */
#pragma once

/* In place of a reason. */
#define QUEUE_SUSPENDED "SUSPENDED"

enum queue_field {
    QUEUE_NUMBER, /* the job's id, or its array's */
    QUEUE_TASK,
    QUEUE_STARTS_IN_S,
    QUEUE_NAME,
    QUEUE_USER,
    QUEUE_ACCOUNT,
    QUEUE_PARTITION,
    QUEUE_CPUS,
    QUEUE_GPUS,
    QUEUE_LIMIT_S,
    QUEUE_REASON,
    QUEUE_RUNTIME_S, /* empty unless it runs */
    QUEUE_NODES,
    QUEUE_FIELD_COUNT,
};
