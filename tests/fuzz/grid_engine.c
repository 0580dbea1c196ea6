/* Grid Engine's accounting file. */
#include "fuzz/support/jobs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_jobs_after("q:h:g:u:n:1:a:0:1:1:1::::::::::::::::::::::::::", data, size);
    return 0;
}
