/* The chunks of a job: those that it asks for, and those that it was given. */
#pragma once

#include "formats/json.h"

#define CHUNK_CPUS "ncpus"
#define CHUNK_MEMORY "mem" /* in MiB */
#define CHUNK_GPUS "ngpus"

struct chunk {
    int32_t copies;
    char *node;        /* that it names, or NULL */
    json_t *amounts;   /* counts by the resource's name */
    GString *features; /* `&a&b` */
    GString *settings; /* `:ncpus=2:mem=1gb`, as qrun takes them */
    char *unknown;     /* a setting that has no meaning to mete, or NULL */
};

/* An array of struct chunk from `2:ncpus=4+1:host=n1`, or else from `(n1:ncpus=4)+(n2:ncpus=4)`.
 * The text may be NULL. Unref it. */
GArray *chunks_of_select(const char *text);
GArray *chunks_of_run(const char *text);

#define chunks_foreach(chunk, chunks)                                                              \
    for (const struct chunk *(chunk) = (const struct chunk *)(void *)(chunks)->data;               \
         (chunk) && (chunk) < &g_array_index(chunks, struct chunk, (chunks)->len); (chunk)++)

int64_t chunks_count(const GArray *chunks);
/* A new object with the amounts on each node that the chunks name; the rest are under "". */
json_t *chunks_by_node(const GArray *chunks);
/* Raises each of `most` to what `amounts` has, if that is more. */
void amounts_raise(json_t *most, const json_t *amounts);

/* The feature that stands for a resource with this value: `fast`, or `arch_linux`. Free with
 * g_free. */
char *pbs_feature(const char *resource, const char *value);
