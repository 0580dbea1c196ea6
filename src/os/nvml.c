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
    *nvml = (struct nvml){
        dlsym(library, "nvmlInit_v2"), dlsym(library, "nvmlDeviceGetHandleByIndex_v2"),
        dlsym(library, "nvmlDeviceGetHandleByUUID"),
        dlsym(library, "nvmlDeviceGetUtilizationRates"), dlsym(library, "nvmlDeviceGetMemoryInfo")};
    return nvml->init && nvml->by_index && nvml->by_uuid && nvml->utilization && nvml->memory &&
           nvml->init() == 0;
}

bool nvml_read(const char *gpu, struct gpu_use *use)
{
    static struct nvml nvml;
    static bool was_tried;
    static bool works;
    works = was_tried ? works : load(&nvml);
    was_tried = true;
    int64_t index = 0;
    void *device = NULL;
    struct utilization rates;
    struct memory bytes;
    if (!works ||
        (text_to_integer(gpu, 0, INT32_MAX, &index, NULL) ? nvml.by_index((unsigned)index, &device)
                                                          : nvml.by_uuid(gpu, &device)) != 0 ||
        nvml.utilization(device, &rates) != 0 || nvml.memory(device, &bytes) != 0)
        return false;
    *use = (struct gpu_use){(int32_t)rates.gpu, (int64_t)(bytes.used >> 20)};
    return true;
}
