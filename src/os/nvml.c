/* The library comes with the driver and its header does not, so its few types are declared here. */
#include "os/nvml.h"

#include "base/text.h"

#include <dlfcn.h>

struct utilization {
    unsigned gpu;
    unsigned memory;
};

struct memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

/* Each returns 0 if it has worked. */
struct nvml {
    int (*init)(void);
    int (*shutdown)(void);
    int (*by_index)(unsigned index, void **device);
    int (*by_uuid)(const char *uuid, void **device);
    int (*utilization)(void *device, struct utilization *rates);
    int (*memory)(void *device, struct memory *bytes);
};

static bool load(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return false;
    *nvml = (struct nvml){dlsym(library, "nvmlInit_v2"),
                          dlsym(library, "nvmlShutdown"),
                          dlsym(library, "nvmlDeviceGetHandleByIndex_v2"),
                          dlsym(library, "nvmlDeviceGetHandleByUUID"),
                          dlsym(library, "nvmlDeviceGetUtilizationRates"),
                          dlsym(library, "nvmlDeviceGetMemoryInfo")};
    return nvml->init && nvml->by_index && nvml->by_uuid && nvml->utilization && nvml->memory;
}

static struct nvml library_calls;
static bool is_open;

bool nvml_is_installed(void)
{
    static bool was_tried;
    static bool is_loaded;
    is_loaded = was_tried ? is_loaded : load(&library_calls);
    was_tried = true;
    return is_loaded;
}

void nvml_close(void)
{
    if (is_open && library_calls.shutdown)
        library_calls.shutdown();
    is_open = false;
}

bool nvml_read(const char *gpu, struct gpu_use *use)
{
    is_open = is_open || (nvml_is_installed() && library_calls.init() == 0);
    const struct nvml nvml = library_calls;
    int64_t index = 0;
    void *device = NULL;
    struct utilization rates;
    struct memory bytes;
    if (!is_open ||
        (text_to_integer(gpu, 0, INT32_MAX, &index, NULL) ? nvml.by_index((unsigned)index, &device)
                                                          : nvml.by_uuid(gpu, &device)) != 0 ||
        nvml.utilization(device, &rates) != 0 || nvml.memory(device, &bytes) != 0)
        return false;
    *use = (struct gpu_use){(int32_t)rates.gpu, (int64_t)(bytes.used >> 20)};
    return true;
}
