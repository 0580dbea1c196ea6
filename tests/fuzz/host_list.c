/* A host list that is read must, once written again, give the same names. */
#include "base/hostlist.h"
#include "fuzz/support/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_autoptr(GPtrArray) names = hostlist_expand_up_to(text, 500, NULL);
    if (!names)
        return 0;
    g_autoptr(GString) written = g_string_new(NULL);
    hostlist_append(written, (const char *const *)names->pdata, names->len);
    g_autoptr(GPtrArray) again = hostlist_expand(written->str, NULL);
    g_assert(again && again->len == names->len);
    for (guint i = 0; i < names->len; i++)
        g_assert_cmpstr(again->pdata[i], ==, names->pdata[i]);
    return 0;
}
