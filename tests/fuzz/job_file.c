/* Job files of every format, plain or compressed. */
#include "fuzz/support/jobs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_jobs(data, size);
    return 0;
}
