#include "model/job.h"

#include <inttypes.h>
#include <string.h>

static const char *const state_names[JOB_STATE_COUNT] = {
    "PENDING",   "RUNNING",       "COMPLETED", "FAILED",   "TIMEOUT", "CANCELLED",
    "PREEMPTED", "OUT_OF_MEMORY", "NODE_FAIL", "REQUEUED", "REFUSED"};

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

/* What follows expands JOB_FIELDS into straight code. Types and flags are constants, so the
 * compiler keeps only the fields that count. */

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Returns the room that is left. */
static char *move_text(const char **text, char *spare)
{
    if (!text || !*text)
        return spare;
    char *end = g_stpcpy(spare, *text);
    *text = spare;
    return end + 1;
}

struct job_request *job_request_copy(const struct job_request *request)
{
    size_t dependency_bytes = request->dependency_count * sizeof(struct dependency);
    size_t size = sizeof *request + dependency_bytes;
#define MEASURE(type, member, ...) size += text_size(TEXT_OF(request->member));
    JOB_FIELDS(MEASURE)

    struct job_request *copy = g_malloc(size);
    *copy = *request;
    char *spare = (char *)(copy + 1);
    if (dependency_bytes)
        copy->dependencies = memcpy(spare, request->dependencies, dependency_bytes);
    spare += dependency_bytes;
#define MOVE(type, member, ...) spare = move_text(TEXT_AT(&copy->member), spare);
    JOB_FIELDS(MOVE)
    g_assert(spare == (char *)copy + size);
    return copy;
}

#define SPECIALIZED static inline __attribute__((always_inline))
#define FIRST_OF(first, ...) (first)
#define KIND_OF_KEY(...) (FIRST_OF(__VA_ARGS__, 0) & (CLASS_KEY | FIT_KEY | LENGTH_KEY))
#define IS_KEY(...) is_key(KIND_OF_KEY(__VA_ARGS__), key)

SPECIALIZED bool is_key(unsigned kind, enum job_field_flag key)
{
    return kind == (CLASS_KEY | key);
}

SPECIALIZED struct job_request key_of(const struct job_request *request, enum job_field_flag key)
{
#define TAKE(type, member, bound, ...) .member = IS_KEY(__VA_ARGS__) ? request->member : (type)0,
    return (struct job_request){JOB_FIELDS(TAKE)};
}

SPECIALIZED uint64_t hash_number(uint64_t hash, int64_t number)
{
    return (hash + (uint64_t)number) * UINT64_C(0x9e3779b97f4a7c15);
}

SPECIALIZED uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_number(hash, g_str_hash(text)) : hash;
}

// clang-format off
#define HASH_IN(hash, value)                                                                       \
    _Generic(value, const char *: hash_text, default: hash_number)(hash, value)
// clang-format on

SPECIALIZED guint key_hash(const struct job_request *request, enum job_field_flag key)
{
    uint64_t hash = 0;
#define HASH(type, member, bound, ...)                                                             \
    if (IS_KEY(__VA_ARGS__))                                                                       \
        hash = HASH_IN(hash, request->member);
    JOB_FIELDS(HASH)
    return (guint)(hash >> 32);
}

SPECIALIZED bool texts_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

SPECIALIZED bool keys_equal(const struct job_request *a, const struct job_request *b,
                            enum job_field_flag key)
{
#define COMPARE(type, member, bound, ...)                                                          \
    if (IS_KEY(__VA_ARGS__) && (NUMBER_OF(a->member) != NUMBER_OF(b->member) ||                    \
                                !texts_equal(TEXT_OF(a->member), TEXT_OF(b->member))))             \
        return false;
    JOB_FIELDS(COMPARE)
    return true;
}

struct job_request applicant_key(const struct job_request *request)
{
    return key_of(request, CLASS_KEY);
}

guint applicant_key_hash(const void *request)
{
    return key_hash(request, CLASS_KEY);
}

gboolean applicant_keys_equal(const void *left, const void *right)
{
    return keys_equal(left, right, CLASS_KEY);
}

struct job_request job_request_of_keys(const struct job_request *applicant,
                                       const struct job_request *fit)
{
#define JOIN(type, member, bound, ...)                                                             \
    .member = (KIND_OF_KEY(__VA_ARGS__) & FIT_KEY ? fit : applicant)->member,
    return (struct job_request){JOB_FIELDS(JOIN)};
}

bool job_request_has_only_class_keys(const struct job_request *request)
{
    bool has_more = request->dependency_count > 0 || request->any_dependency_suffices;
#define CHECK(type, member, bound, ...) has_more |= !KIND_OF_KEY(__VA_ARGS__) && request->member;
    JOB_FIELDS(CHECK)
    return !has_more;
}

struct job_request fit_key(const struct job_request *request)
{
    return key_of(request, FIT_KEY);
}

guint fit_key_hash(const void *request)
{
    return key_hash(request, FIT_KEY);
}

gboolean fit_keys_equal(const void *left, const void *right)
{
    return keys_equal(left, right, FIT_KEY);
}

void dependency_past_merge(struct dependency_past *past, const struct dependency_past *more)
{
    if (!more->ended)
        return;
    past->start_s = past->ended ? MAX(past->start_s, more->start_s) : more->start_s;
    past->ended = true;
    past->failed |= more->failed;
}
