#include "daemon/drivers/direct/local/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define DESCRIPTOR_BYTES (3 * sizeof(int))

struct envelope {
    int64_t job_id;
    struct iovec body;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(DESCRIPTOR_BYTES)];
};

static void envelope_init(struct envelope *envelope, int64_t job_id)
{
    *envelope = (struct envelope){
        .job_id = job_id,
        .body = {&envelope->job_id, sizeof envelope->job_id},
        .message.msg_iov = &envelope->body,
        .message.msg_iovlen = 1,
        .message.msg_control = envelope->control,
        .message.msg_controllen = sizeof envelope->control,
    };
}

bool handover_send(int channel, const struct handover *handover)
{
    struct envelope envelope;
    envelope_init(&envelope, handover->job_id);
    struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(DESCRIPTOR_BYTES), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    int descriptors[] = {handover->orders, handover->record, handover->command};
    memcpy(CMSG_DATA(header), descriptors, DESCRIPTOR_BYTES);
    return sendmsg(channel, &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

bool handover_receive(int channel, struct handover *handover)
{
    struct envelope envelope;
    envelope_init(&envelope, 0);
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &envelope.message, MSG_CMSG_CLOEXEC)) <= 0)
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
    if (!header || header->cmsg_len != CMSG_LEN(DESCRIPTOR_BYTES))
        return false;
    int descriptors[3];
    memcpy(descriptors, CMSG_DATA(header), DESCRIPTOR_BYTES);
    *handover = (struct handover){envelope.job_id, descriptors[0], descriptors[1], descriptors[2]};
    return true;
}
