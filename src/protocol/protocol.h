/* The socket protocol. A client connects, sends one line and reads one line:
 *
 *     {"protocol": 1, "request": "cancel", "arguments": {...}}
 *     {"result": ...}    or    {"error": "what is wrong", "status": 1, "code": "failed"}
 *
 * `status` is the exit code for the error, and `code`, `subject` and `reason` are its facts. The
 * server learns who calls from the socket itself.
 *
 * Long text costs too much to escape and parse. So where a result has the text `attachment`, the
 * line gives its length in bytes in its place, and the bytes follow the line. */
#pragma once

#include "formats/json.h"
#include "model/error_code.h"

#define PROTOCOL_VERSION 1
#define PROTOCOL_ATTACHMENT "attachment"
/* Of a result that comes in pages, as daemon/api/pages.h describes. One that is a list as a whole
 * has its pages' rows under the last name. */
#define PROTOCOL_MORE "more"
#define PROTOCOL_JOINS "joins"
#define PROTOCOL_ROWS "rows"
#define REQUEST_MAX_BYTES ((size_t)16 << 20)
#define REQUEST_VALUES_MAX 500000

/* The name of the request, borrowed; NULL, with an error, if the message is not of this protocol.
 */
const char *protocol_request_name(const json_t *message, GError **error);
json_t *protocol_error_reply(const GError *error);
void protocol_read_error(const json_t *reply, GError **error);

/* Both return a descriptor that closes on exec, or -1 with errno set. The directory's path may be
 * longer than a socket address allows. */
int protocol_connect(const char *state_dir);
/* Does not block, and replaces a socket that was left behind. */
int protocol_listen(const char *state_dir);
