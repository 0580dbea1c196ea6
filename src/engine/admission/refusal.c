#include "engine/admission/refusal.h"

void refusal_set(struct refusal *refusal, enum reason reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(refusal->detail);
    *refusal = (struct refusal){reason, detail};
}
