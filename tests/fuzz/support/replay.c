/* Stands in for libFuzzer's main, and gives the harness each file of a folder once. */
#include "fuzz/support/input.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GDir) folder = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
    int count = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder)); count++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        g_autofree char *data = NULL;
        gsize size = 0;
        fprintf(stderr, "%s\n", path);
        if (!g_file_get_contents(path, &data, &size, NULL))
            return 1;
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    if (count == 0)
        fputs("name a folder of inputs\n", stderr);
    return count == 0;
}
