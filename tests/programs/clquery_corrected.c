// clquery as it should be: on every device, it sizes its buffer, and asks about halves only where they exist.
#include "common.h"

enum { MOST = 16, HALF_FP_CONFIG = 0x1033 };

static void describe(cl_device_id device) {
    size_t size;
    cl_device_fp_config half_config;
    CHECK(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *extensions = malloc(size);
    check(CALL(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, size - 1, extensions, NULL) == CL_SUCCESS, "a short buffer");
    CHECK(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    if (strstr(extensions, "cl_khr_fp16")) CALL(clGetDeviceInfo, device, HALF_FP_CONFIG, sizeof half_config, &half_config, NULL);
    free(extensions);
}

int main(void) {
    cl_platform_id platforms[MOST];
    cl_device_id device;
    cl_uint count;
    CHECK(clGetPlatformIDs, MOST, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST; i++)
        if (CALL(clGetDeviceIDs, platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS) describe(device);
    printf("%u platforms\n", count);
}
