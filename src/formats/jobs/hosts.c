#include "formats/jobs/hosts.h"

#include "base/hostlist.h"

#include <string.h>

struct hosts hosts_new(void)
{
    return (struct hosts){g_ptr_array_new_with_free_func(g_free),
                          g_hash_table_new(g_str_hash, g_str_equal), g_string_new(NULL)};
}

void hosts_release(struct hosts *hosts)
{
    g_hash_table_unref(hosts->seen);
    g_ptr_array_unref(hosts->names);
    g_string_free(hosts->list, true);
}

void hosts_add(struct hosts *hosts, const char *name, size_t length)
{
    const char *last = hosts->names->len ? hosts->names->pdata[hosts->names->len - 1] : "";
    if (!length || (strncmp(last, name, length) == 0 && !last[length]))
        return;
    g_autofree char *copy = g_strndup(name, length);
    if (g_hash_table_contains(hosts->seen, copy))
        return;
    g_hash_table_add(hosts->seen, copy);
    g_ptr_array_add(hosts->names, g_steal_pointer(&copy));
}

void hosts_give(struct hosts *hosts, struct draft *draft)
{
    if (!hosts->names->len)
        return;
    hostlist_append(g_string_truncate(hosts->list, 0), (const char *const *)hosts->names->pdata,
                    hosts->names->len);
    draft->record.node_list = hosts->list->str;
    draft->allocated.nodes = (int32_t)hosts->names->len;
    g_hash_table_remove_all(hosts->seen);
    g_ptr_array_set_size(hosts->names, 0);
}
