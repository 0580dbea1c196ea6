/* The socket protocol. A client connects, sends one line and reads one line:
 *
 *     {"protocol": 1, "request": "cancel", "arguments": {...}}
 *     {"result": ...}    or    {"error": "what is wrong", "status": 1}
 *
 * `status` is the exit code for the error. The server learns who calls from the socket itself.
 *
 * Long text costs too much to escape and parse. So where a result has the text `attachment`, the
 * line gives its length in bytes in its place, and the bytes follow the line. */
#pragma once

#include "base/error.h"

/* Clients know these errors by their first words. */
#define NO_SUCH_JOB "there is no job "       /* then the id */
#define JOB_IS_REFUSED "the job is refused " /* then `(REASON): ` and the detail */

#define PROTOCOL_VERSION 1
#define PROTOCOL_ATTACHMENT "attachment"
#define REQUEST_MAX_BYTES ((size_t)16 << 20)
#define REQUEST_VALUES_MAX 500000

/* Both return a descriptor that closes on exec, or -1 with errno set. The directory's path may be
 * longer than a socket address allows. */
int protocol_connect(const char *state_dir);
/* Does not block, and replaces a socket that was left behind. */
int protocol_listen(const char *state_dir);
