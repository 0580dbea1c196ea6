#include "engine/admission/refusal.h"

#include <string.h>

void refusal_set(struct refusal *refusal, enum reason reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(refusal->detail);
    *refusal = (struct refusal){reason, detail};
}

void refusal_set_subject(struct refusal *refusal, const char *subject)
{
    if (!subject)
        return;
    size_t offset = strlen(refusal->detail) + 1;
    size_t size = strlen(subject) + 1;
    refusal->detail = g_realloc(refusal->detail, offset + size);
    refusal->subject = memcpy(refusal->detail + offset, subject, size);
}

bool refusal_to_error(struct refusal *refusal, GError **error)
{
    (void)failure(error, "%s", refusal->detail);
    error_add_facts(error, (struct error_facts){CODE_REFUSED, refusal->subject, refusal->reason});
    g_free(refusal->detail);
    *refusal = (struct refusal){0};
    return false;
}
