#include "formats/text_file.h"

#include <errno.h>
#include <stdio.h>

GString *text_file_read(const char *path, const char *noun, int most_mib, GError **error)
{
    const size_t most = (size_t)most_mib << 20;
    g_autoptr(GString) text = g_string_new(NULL);
    FILE *file = fopen(path, "re");
    char block[BUFSIZ];
    for (size_t count; file && text->len <= most && (count = fread(block, 1, sizeof block, file));)
        g_string_append_len(text, block, (gssize)count);
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        (void)failure(error, "cannot read %s: %s", path, g_strerror(cause));
    else if (text->len > most)
        (void)failure(error, "%s is too large: %s can be at most %d MiB", path, noun, most_mib);
    else
        return g_steal_pointer(&text);
    return NULL;
}
