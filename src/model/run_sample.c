#include "model/run_sample.h"

int32_t name_family_of(const char *name)
{
    /* Families are stored, so the hash must be our own. */
    uint32_t hash = 0;
    for (; name && *name; name++)
        if (*name < '0' || *name > '9')
            hash = hash * 31 + (unsigned char)*name;
    return (int32_t)(hash & INT32_MAX);
}
