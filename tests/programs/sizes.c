// sizes: prints the device's largest work-item sizes, then runs the job.
#include "common.h"

int main(void) {
    struct session s = open_session();
    size_t sizes[3];
    CHECK(clGetDeviceInfo, s.device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    printf("%zu, %zu, %zu\n", sizes[0], sizes[1], sizes[2]);
    run_add(s, build(s, ADD_SOURCE, ""));
    close_session(s);
    report_calls();
}
