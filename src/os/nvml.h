/* How busy NVIDIA's cards are, by its management library where that is installed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gpu_use {
    int32_t busy_percent;
    int64_t memory_mib;
};

/* These are for one thread at a time. */
bool nvml_is_installed(void);
/* By its number in bus order, or its UUID. False if there is no library, or it cannot tell. */
bool nvml_read(const char *gpu, struct gpu_use *use);
/* Lets go of the device files, which would keep a card from being reset. */
void nvml_close(void);
