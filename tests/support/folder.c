#include "support/folder.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

int folder_make(void **state)
{
    *state = g_dir_make_tmp("mete-test-XXXXXX", NULL);
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

int folder_remove(void **state)
{
    g_autofree char *root = *state;
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
