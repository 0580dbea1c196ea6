/* LSF's lsb.acct. */
#include "fuzz/support/jobs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_jobs_after("\"JOB_RESIZE\" \"10.1\"", data, size);
    return 0;
}
