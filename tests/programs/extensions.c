// extensions MODE [OPTIONS]: calls extension functions that it fetches by address. IL is built with OPTIONS.
#include "common.h"
#include <CL/cl_ext.h>

// Declares a pointer with the function's own name and type, so that CALL counts it like any other.
#define FETCH(name) __typeof__(&name) name##_ = fetch(s, #name), name = name##_

static void *fetch(struct session s, const char *name) {
    void *address = CALL(clGetExtensionFunctionAddressForPlatform, s.platform, name);
    check(!address, name);
    return address;
}

// Headers disagree about this provisional extension, so the types are given here.
// A session with no context is opened only after the functions are fetched.
static struct session command_buffer(struct session s) {
    void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *) = fetch(s, "clCreateCommandBufferKHR");
    cl_int (*add_launch)(void *, cl_command_queue, const void *, cl_kernel, cl_uint, const size_t *, const size_t *,
                         const size_t *, cl_uint, const void *, void *, void *) = fetch(s, "clCommandNDRangeKernelKHR");
    cl_int (*finalize)(void *) = fetch(s, "clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *) =
        fetch(s, "clEnqueueCommandBufferKHR");
    cl_int (*release)(void *) = fetch(s, "clReleaseCommandBufferKHR");

    if (!s.context) s = open_session();
    cl_int value = 40;
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    cl_mem buffer = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    CHECK(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    void *commands = CREATE(create, 1, &s.queue, NULL);
    CHECK(add_launch, commands, NULL, NULL, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL, NULL);
    CHECK(finalize, commands);
    CHECK(enqueue, 0, NULL, commands, 0, NULL, NULL);
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    CHECK(release, commands);
    printf("result: %d\n", value);
    return s;
}

static void usm(struct session s) {
    FETCH(clDeviceMemAllocINTEL);
    FETCH(clEnqueueMemcpyINTEL);
    FETCH(clSetKernelArgMemPointerINTEL);
    FETCH(clMemBlockingFreeINTEL);
    cl_int value = 40;
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    void *memory = CREATE(clDeviceMemAllocINTEL, s.context, s.device, NULL, sizeof value, 0);
    CHECK(clEnqueueMemcpyINTEL, s.queue, CL_TRUE, memory, &value, sizeof value, 0, NULL, NULL);
    CHECK(clSetKernelArgMemPointerINTEL, kernel, 0, memory);
    CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    CHECK(clEnqueueMemcpyINTEL, s.queue, CL_TRUE, &value, memory, sizeof value, 0, NULL, NULL);
    CHECK(clMemBlockingFreeINTEL, s.context, memory);
    printf("result: %d\n", value);
}

static void sub_groups(struct session s) {
    __typeof__(&clGetKernelSubGroupInfo) get_info = fetch(s, "clGetKernelSubGroupInfoKHR");
    size_t local = 16, count;
    cl_kernel kernel = CREATE(clCreateKernel, build(s, ADD_SOURCE, ""), "add");
    CHECK(get_info, kernel, s.device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof local, &local, sizeof count, &count, NULL);
    printf("sub-groups: %zu\n", count);
}

#define OP(words, code) ((words) << 16 | (code))

// ADD_SOURCE in SPIR-V 1.0.
static const cl_uint add_module[] = {
    0x07230203, 0x10000, 0, 11, 0,
    OP(2, 17), 4,                // Capability Addresses
    OP(2, 17), 6,                // Capability Kernel
    OP(3, 14), 2, 2,             // MemoryModel Physical64 OpenCL
    OP(4, 15), 6, 6, 0x646461,   // EntryPoint Kernel %6 "add"
    OP(2, 19), 1,                // %1 = TypeVoid
    OP(4, 21), 2, 32, 0,         // %2 = TypeInt 32
    OP(4, 32), 3, 5, 2,          // %3 = TypePointer CrossWorkgroup %2
    OP(4, 33), 4, 1, 3,          // %4 = TypeFunction %1 %3
    OP(4, 43), 2, 5, 2,          // %5 = Constant 2
    OP(5, 54), 1, 6, 0, 4,       // %6 = Function
    OP(3, 55), 3, 7,             // %7 = FunctionParameter
    OP(2, 248), 8,               // %8 = Label
    OP(4, 61), 2, 9, 7,          // %9 = Load %7
    OP(5, 128), 2, 10, 9, 5,     // %10 = IAdd %9 %5
    OP(3, 62), 7, 10,            // Store %7 %10
    OP(1, 253),                  // Return
    OP(1, 56),                   // FunctionEnd
};

static void run_il(struct session s, __typeof__(&clCreateProgramWithIL) create, const char *options) {
    cl_program program = CREATE(create, s.context, add_module, sizeof add_module);
    CHECK(clBuildProgram, program, 1, &s.device, options, NULL, NULL);
    run_add(s, program);
}

// One name that no driver has, and one that only PoCL has.
static void unknown(struct session s) {
    void *absent = CALL(clGetExtensionFunctionAddressForPlatform, s.platform, "clNoSuchFunctionEXT");
    check(absent != NULL, "clNoSuchFunctionEXT");
    cl_int (*set_size_buffer)(cl_mem, cl_mem) = fetch(s, "clSetContentSizeBufferPoCL");
    cl_mem content = CREATE(clCreateBuffer, s.context, 0, 64, NULL), size = CREATE(clCreateBuffer, s.context, 0, 8, NULL);
    // Left out of the count, as a recorder cannot know it.
    printf("clSetContentSizeBufferPoCL: %d\n", set_size_buffer(content, size));
}

int main(int argc, char **argv) {
    const char *mode = argc >= 2 ? argv[1] : "", *options = argc == 3 ? argv[2] : "";
    struct session s = {0};
    if (!strcmp(mode, "early-command-buffer")) CHECK(clGetPlatformIDs, 1, &s.platform, NULL);
    else s = open_session();
    if (strstr(mode, "command-buffer")) s = command_buffer(s);
    else if (!strcmp(mode, "usm")) usm(s);
    else if (!strcmp(mode, "sub-groups")) sub_groups(s);
    else if (!strcmp(mode, "il")) run_il(s, fetch(s, "clCreateProgramWithILKHR"), options);
    else if (!strcmp(mode, "core-il")) run_il(s, clCreateProgramWithIL, options);
    else if (!strcmp(mode, "unknown")) unknown(s);
    else return usage("extensions [early-]command-buffer|usm|sub-groups|il|core-il|unknown [OPTIONS]");
    close_session(s);
    report_calls();
}
