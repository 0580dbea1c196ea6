/* Slurm's jobcomp log. */
#include "fuzz/support/jobs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    convert_jobs_after("JobId=1 UserId=a(1) JobState=FAILED", data, size);
    return 0;
}
