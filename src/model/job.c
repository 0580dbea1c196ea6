#include "model/job.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

static const char *const state_names[JOB_STATE_COUNT] = {
    "PENDING",   "RUNNING",       "COMPLETED", "FAILED",   "TIMEOUT", "CANCELLED",
    "PREEMPTED", "OUT_OF_MEMORY", "NODE_FAIL", "REQUEUED", "REFUSED"};

static const size_t text_offsets[] = {
    offsetof(struct job_request, name),        offsetof(struct job_request, user),
    offsetof(struct job_request, groups),      offsetof(struct job_request, account),
    offsetof(struct job_request, partition),   offsetof(struct job_request, qos),
    offsetof(struct job_request, reservation), offsetof(struct job_request, gpu_type),
    offsetof(struct job_request, features),    offsetof(struct job_request, licenses),
    offsetof(struct job_request, only_nodes),  offsetof(struct job_request, excluded_nodes),
};

const char *job_state_name(enum job_state state)
{
    return state_names[state];
}

bool job_state_parse(const char *name, enum job_state *state)
{
    for (int i = 0; i < JOB_STATE_COUNT; i++) {
        if (g_ascii_strcasecmp(name, state_names[i]) == 0) {
            *state = i;
            return true;
        }
    }
    return false;
}

struct job_id_text job_id_format(int64_t job_id, int64_t array_id, int32_t array_index)
{
    struct job_id_text out;
    if (array_id)
        g_snprintf(out.text, sizeof out.text, "%" PRId64 "_%d", array_id, array_index);
    else
        g_snprintf(out.text, sizeof out.text, "%" PRId64, job_id);
    return out;
}

static const char **text_field(const struct job_request *request, size_t index)
{
    return (const char **)((const char *)request + text_offsets[index]);
}

struct job_request *job_request_copy(const struct job_request *request)
{
    size_t dependency_bytes = request->dependency_count * sizeof(struct dependency);
    size_t size = sizeof *request + dependency_bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(text_offsets); i++)
        if (*text_field(request, i))
            size += strlen(*text_field(request, i)) + 1;

    struct job_request *copy = g_malloc(size);
    *copy = *request;
    char *spare = (char *)(copy + 1);
    if (dependency_bytes)
        copy->dependencies = memcpy(spare, request->dependencies, dependency_bytes);
    spare += dependency_bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(text_offsets); i++) {
        const char *text = *text_field(request, i);
        if (text) {
            *text_field(copy, i) = spare;
            spare = g_stpcpy(spare, text) + 1;
        }
    }
    return copy;
}

bool job_request_texts_equal(const struct job_request *a, const struct job_request *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(text_offsets); i++) {
        const char *left = *text_field(a, i);
        const char *right = *text_field(b, i);
        if (left != right && g_strcmp0(left, right) != 0)
            return false;
    }
    return true;
}

void dependency_past_merge(struct dependency_past *past, const struct dependency_past *more)
{
    if (!more->ended)
        return;
    past->start_s = past->ended ? MAX(past->start_s, more->start_s) : more->start_s;
    past->ended = true;
    past->failed |= more->failed;
}
