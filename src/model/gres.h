/* Resources on each node as people write them, in Slurm's form: `gpu:a100:2,scratch:100G`. */
#pragma once

#include "model/job.h"
#include "model/resource.h"

struct gres_item {
    char *name;    /* `gpu:a100` */
    int64_t count; /* as written, with its suffix multiplied out */
    bool is_size;  /* it was written with M or more, or is `tmp` */
};

/* The struct gres_item of `NAME[:TYPE][:COUNT],...`, where a missing count is 1. NULL, "" and
 * `none` have no items. Unref it. */
GArray *gres_parse(const char *text, GError **error);

static inline struct gres_item *gres_after(const GArray *items, const struct gres_item *item)
{
    guint index = item ? (guint)(item - &g_array_index(items, struct gres_item, 0)) + 1 : 0;
    return index < items->len ? &g_array_index(items, struct gres_item, index) : NULL;
}

#define gres_foreach(item, items)                                                                  \
    for (struct gres_item * (item) = gres_after(items, NULL); (item);                              \
         (item) = gres_after(items, item))

/* Reads the count of an item that has its name: `100`, or `4K` and so on, in powers of 1,024. */
bool gres_read_count(const char *text, struct gres_item *item, GError **error);

/* Whether the name is the family's, or that of one of its types. */
bool gres_is_of(const char *name, const char *family);
/* The `a100` of `gpu:a100`, or NULL. */
const char *gres_type(const char *name);
/* The items' GPUs, of whatever type. It stops growing at INT32_MAX. */
int32_t gres_gpus_in(const GArray *items);

struct gres_count_text {
    char text[24];
};

/* Exact: `100`, `40G`, `1536M`. */
struct gres_count_text gres_count_format(int64_t count);
/* Adds an item to a list in the form that gres_parse reads. */
void gres_append(GString *list, const char *name, int64_t count);

/* A request keeps GPUs of one type as `gpus` and `gpu_type`, since those can be spread over nodes,
 * and the rest as `gres`. This is that rest, or NULL, and the type, or NULL. Free both with g_free.
 */
char *gres_for_request(const GArray *items, char **gpu_type);
/* The reverse: all that a request needs on each of so many nodes, or NULL. Free with g_free. */
char *gres_of_request(const struct job_request *request, int64_t nodes);
