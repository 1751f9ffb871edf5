// newer_api MODE: uses parts of the API that older headers lack, so their types and numbers are given here.
#include "common.h"
#include <sys/mman.h>

static struct session s;

#define FETCH(variable, name, returns, ...) \
    returns (*variable)(__VA_ARGS__) = CALL(clGetExtensionFunctionAddressForPlatform, s.platform, name); \
    check(!variable, name)
#define LIST(type, ...) ((type[]){__VA_ARGS__})
#define WAITS cl_uint, const cl_event *, cl_event *
#define SYNC_POINTS cl_uint, const cl_uint *, cl_uint *, void **

enum {
    COMMAND_BUFFER_FLAGS = 0x1293, MUTABLE = 2, MUTABLE_KERNEL = 0x12A3,
    SPIRV_INSTRUCTION_SETS = 0x12B9, SPIRV_EXTENSIONS, SPIRV_CAPABILITIES,
    PRIVATE_ADDRESS = 0x5000, DEVICE_ADDRESS, DEVICE_POINTERS,
    SEMAPHORE_TYPE = 0x203D, SEMAPHORE_DEVICES = 0x2053, SEMAPHORE_FD = 0x2055,
};

static cl_kernel kernel_of(const char *source) { return CREATE(clCreateKernel, build(s, source, ""), "add"); }

static cl_mem four_numbers(const cl_mem_properties *properties) {
    return CREATE(clCreateBufferWithProperties, s.context, properties, CL_MEM_COPY_HOST_PTR, 16, LIST(cl_int, 10, 20, 30, 40));
}

static void print(const cl_int *four) { printf("result: %d %d %d %d\n", four[0], four[1], four[2], four[3]); }

static void print_buffer(cl_mem buffer) {
    cl_int four[4];
    CHECK(clEnqueueReadBuffer, s.queue, buffer, CL_TRUE, 0, sizeof four, four, 0, NULL, NULL);
    print(four);
}

static void print_svm(const void *memory) {
    cl_int four[4];
    CHECK(clEnqueueSVMMemcpy, s.queue, CL_TRUE, four, memory, sizeof four, 0, NULL, NULL);
    print(four);
}

static void spirv(void) {
    const char *names[256];
    size_t size;
    for (cl_uint query = SPIRV_INSTRUCTION_SETS; query <= SPIRV_EXTENSIONS; query++) {
        CHECK(clGetDeviceInfo, s.device, query, sizeof names, names, &size);
        for (size_t i = 0; i < size / sizeof *names; i++) puts(names[i]);
    }
    CHECK(clGetDeviceInfo, s.device, SPIRV_CAPABILITIES, sizeof names, names, NULL);
}

static void flags(void) {
    cl_mem buffer = four_numbers(NULL);
    CHECK(clEnqueueMigrateMemObjects, s.queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    CHECK(clFinish, s.queue);
    CALL(clSVMAlloc, s.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0);
    CHECK(clGetDeviceInfo, s.device, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, sizeof(cl_ulong), &(cl_ulong){0}, NULL);
}

// The kernel gets the address of the third number: as its argument, or inside a buffer.
static void device_address(int is_stored) {
    FETCH(set_pointer, "clSetKernelArgDevicePointerEXT", cl_int, cl_kernel, cl_uint, cl_ulong);
    cl_kernel kernel = kernel_of(is_stored ? "kernel void add(global ulong *x) { *(global int *)*x += 2; }" : ADD_SOURCE);
    cl_mem buffer = four_numbers(LIST(cl_mem_properties, PRIVATE_ADDRESS, CL_TRUE, 0));
    cl_ulong address;
    CHECK(clGetMemObjectInfo, buffer, DEVICE_ADDRESS, sizeof address, &address, NULL);
    CHECK(clSetKernelExecInfo, kernel, DEVICE_POINTERS, sizeof address, &address);
    address += 2 * sizeof(cl_int);
    if (is_stored) {
        cl_mem holder = CREATE(clCreateBuffer, s.context, CL_MEM_COPY_HOST_PTR, sizeof address, &address);
        CHECK(clSetKernelArg, kernel, 0, sizeof holder, &holder);
    } else {
        CHECK(set_pointer, kernel, 0, address);
    }
    CHECK(clEnqueueNDRangeKernel, s.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    print_buffer(buffer);
}

static void *new_commands(const cl_ulong *properties) {
    FETCH(create, "clCreateCommandBufferKHR", void *, cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *);
    return CREATE(create, 1, &s.queue, properties);
}

static void finalize(void *commands) {
    FETCH(finalize, "clFinalizeCommandBufferKHR", cl_int, void *);
    CHECK(finalize, commands);
}

static void run(void *commands) {
    FETCH(enqueue, "clEnqueueCommandBufferKHR", cl_int, cl_uint, cl_command_queue *, void *, WAITS);
    CHECK(enqueue, 0, NULL, commands, 0, NULL, NULL);
    CHECK(clFinish, s.queue);
}

static void *remapped(void *commands, cl_uint count, void **originals, void **copies) {
    FETCH(remap, "clRemapCommandBufferKHR", void *, void *, cl_bool, cl_uint, cl_command_queue *, cl_uint, void **, void **, cl_int *);
    return CREATE(remap, commands, CL_FALSE, 1, &s.queue, count, originals, copies);
}

static void svm_commands(int is_from_host, int is_remapped) {
    FETCH(fill, "clCommandSVMMemFillKHR", cl_int, void *, void *, void *, void *, const void *, size_t, size_t, SYNC_POINTS);
    FETCH(copy, "clCommandSVMMemcpyKHR", cl_int, void *, void *, void *, void *, const void *, size_t, SYNC_POINTS);
    cl_int *memory = CALL(clSVMAlloc, s.context, CL_MEM_READ_WRITE, 16, 0), host[] = {7, 7};
    void *commands = new_commands(NULL);
    cl_uint filled;
    CHECK(fill, commands, NULL, NULL, memory, &(cl_int){7}, sizeof(cl_int), 8, 0, NULL, &filled, NULL);
    CHECK(copy, commands, NULL, NULL, memory + 2, is_from_host ? host : memory, 8, 1, &filled, NULL, NULL);
    finalize(commands);
    run(is_remapped ? remapped(commands, 0, NULL, NULL) : commands);
    print_svm(memory);
}

struct setting {
    cl_uint key;
    size_t size;
    const void *value;
};

struct update {
    void *command;
    cl_uint argument_count, pointer_count, info_count, work_dim;
    const struct setting *arguments, *pointers, *infos;
    const size_t *offset, *global, *local;
};

// One launch, which is then given another buffer, number, SVM pointer and size.
static void mutable(int is_remapped) {
    FETCH(launch, "clCommandNDRangeKernelKHR", cl_int, void *, void *, const cl_ulong *, cl_kernel, cl_uint,
          const size_t *, const size_t *, const size_t *, SYNC_POINTS);
    FETCH(update, "clUpdateMutableCommandsKHR", cl_int, void *, cl_uint, const cl_uint *, struct update **);
    FETCH(info, "clGetMutableCommandInfoKHR", cl_int, void *, cl_uint, size_t, void *, size_t *);
    cl_kernel kernel = kernel_of("kernel void add(global int *x, int n, global int *y) { x[get_global_id(0)] += n + *y; }");
    cl_mem first = four_numbers(NULL), second = four_numbers(NULL);
    cl_int *memory = CALL(clSVMAlloc, s.context, CL_MEM_READ_WRITE, 256, 0), more[64] = {[32] = 100};
    CHECK(clEnqueueSVMMemcpy, s.queue, CL_TRUE, memory, more, sizeof more, 0, NULL, NULL);
    CHECK(clSetKernelArg, kernel, 0, sizeof first, &first);
    CHECK(clSetKernelArg, kernel, 1, sizeof(cl_int), &(cl_int){1});
    CHECK(clSetKernelArgSVMPointer, kernel, 2, memory);
    void *commands = new_commands(LIST(cl_ulong, COMMAND_BUFFER_FLAGS, MUTABLE, 0)), *command;
    CHECK(launch, commands, NULL, NULL, kernel, 1, NULL, &(size_t){1}, &(size_t){1}, 0, NULL, NULL, &command);
    finalize(commands);
    run(commands);
    if (is_remapped) commands = remapped(commands, 1, LIST(void *, command), &command);
    CHECK(info, command, MUTABLE_KERNEL, sizeof kernel, &kernel, NULL);
    struct update change = {
        command, .argument_count = 2, .pointer_count = 1, .global = &(size_t){3},
        .arguments = LIST(struct setting, {0, sizeof second, &second}, {1, sizeof(cl_int), &(cl_int){5}}),
        .pointers = LIST(struct setting, {2, 0, memory + 32}),
    };
    CHECK(update, commands, 1, &(cl_uint){0}, LIST(struct update *, &change));
    run(commands);
    print_buffer(second);
}

static cl_mem new_image(cl_uint level_count) {
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE3D, 4, 4, 4, .num_mip_levels = level_count};
    return CREATE(clCreateImage, s.context, 0, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32}, &desc, NULL);
}

static void mipmaps(void) {
    cl_mem mipmapped = new_image(2), plain = new_image(0);
    size_t pixel[] = {1, 1, 1};
    cl_int four[4];
    for (size_t level = 0; level < 2; level++)
        CHECK(clEnqueueWriteImage, s.queue, mipmapped, CL_TRUE, LIST(size_t, 0, 0, 0, level), pixel, 0, 0, LIST(cl_int, 1, 2, 3, level), 0, NULL, NULL);
    for (size_t level = 0; level < 2; level++) {
        CHECK(clEnqueueReadImage, s.queue, mipmapped, CL_TRUE, LIST(size_t, 0, 0, 0, level), pixel, 0, 0, four, 0, NULL, NULL);
        print(four);
    }
    // Nothing can be read after this origin.
    char *pages = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + getpagesize(), getpagesize(), PROT_NONE);
    CHECK(clEnqueueWriteImage, s.queue, plain, CL_TRUE, (size_t *)(pages + getpagesize()) - 3, pixel, 0, 0, four, 0, NULL, NULL);
}

static void *read_later(void *buffer) {
    print_buffer(buffer);
    return NULL;
}

// One thread blocks behind the wait until another has enqueued the signal.
static void semaphores(int is_imported) {
    FETCH(create, "clCreateSemaphoreWithPropertiesKHR", void *, cl_context, const cl_ulong *, cl_int *);
    FETCH(wait, "clEnqueueWaitSemaphoresKHR", cl_int, cl_command_queue, cl_uint, void **, const cl_ulong *, WAITS);
    FETCH(signal, "clEnqueueSignalSemaphoresKHR", cl_int, cl_command_queue, cl_uint, void **, const cl_ulong *, WAITS);
    FETCH(info, "clGetSemaphoreInfoKHR", cl_int, void *, cl_uint, size_t, void *, size_t *);
    FETCH(retain, "clRetainSemaphoreKHR", cl_int, void *);
    FETCH(release, "clReleaseSemaphoreKHR", cl_int, void *);
    cl_ulong properties[] = {SEMAPHORE_DEVICES, (cl_ulong)s.device, 0, SEMAPHORE_TYPE, 1, is_imported ? SEMAPHORE_FD : 0, 9, 0};
    void *semaphore = CREATE(create, s.context, properties);
    cl_device_id device;
    CHECK(info, semaphore, SEMAPHORE_DEVICES, sizeof device, &device, NULL);
    check(device != s.device, "the semaphore's device");
    cl_command_queue other = CREATE(clCreateCommandQueue, s.context, s.device, 0);
    cl_mem buffer = four_numbers(NULL);
    CHECK(wait, s.queue, 1, &semaphore, NULL, 0, NULL, NULL);
    pthread_t reader;
    pthread_create(&reader, NULL, read_later, buffer);
    usleep(300000);
    CHECK(clEnqueueFillBuffer, other, buffer, &(cl_int){7}, sizeof(cl_int), 0, 8, 0, NULL, NULL);
    CHECK(signal, other, 1, &semaphore, &(cl_ulong){1}, 0, NULL, NULL);
    pthread_join(reader, NULL);
    CHECK(retain, semaphore);
    for (int i = 0; i < 2; i++) CHECK(release, semaphore);
}

static void sharing(void) {
    FETCH(create, "clCreateFromD3D11BufferKHR", cl_mem, cl_context, cl_mem_flags, void *, cl_int *);
    FETCH(acquire, "clEnqueueAcquireD3D11ObjectsKHR", cl_int, cl_command_queue, cl_uint, cl_mem *, WAITS);
    FETCH(acquire_external, "clEnqueueAcquireExternalMemObjectsKHR", cl_int, cl_command_queue, cl_uint, cl_mem *, WAITS);
    cl_mem shared = CREATE(create, s.context, CL_MEM_READ_ONLY, (void *)8), external = four_numbers(NULL);
    CHECK(acquire, s.queue, 1, &shared, 0, NULL, NULL);
    CHECK(acquire_external, s.queue, 1, &external, 0, NULL, NULL);
    print_buffer(external);
}

static void unified_svm(void) {
    FETCH(allocate, "clSVMAllocWithPropertiesKHR", void *, cl_context, const cl_ulong *, cl_uint, size_t, cl_int *);
    FETCH(release, "clSVMFreeWithPropertiesKHR", cl_int, cl_context, const cl_ulong *, cl_bitfield, void *);
    void *memory = CREATE(allocate, s.context, LIST(cl_ulong, 0x2078, (cl_ulong)s.device, 0), 0, 16);
    CHECK(clEnqueueSVMMemFill, s.queue, memory, &(cl_int){7}, sizeof(cl_int), 16, 0, NULL, NULL);
    print_svm(memory);
    CHECK(release, s.context, NULL, 0, memory);
}

static void small_extensions(void) {
    FETCH(migrate, "clEnqueueMigrateMemObjectEXT", cl_int, cl_command_queue, cl_uint, cl_mem *, cl_bitfield, WAITS);
    FETCH(requirements, "clGetImageRequirementsInfoEXT", cl_int, cl_context, const cl_ulong *, cl_mem_flags,
          const cl_image_format *, const cl_image_desc *, cl_uint, size_t, void *, size_t *);
    FETCH(terminate, "clTerminateContextKHR", cl_int, cl_context);
    cl_mem buffer = four_numbers(NULL);
    CHECK(migrate, s.queue, 1, &buffer, 1, 0, NULL, NULL);
    CHECK(requirements, s.context, NULL, 0, &(cl_image_format){CL_R, CL_FLOAT}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 8}, 0x12B2,
          sizeof(size_t), &(size_t){0}, NULL);
    print_buffer(buffer);
    CHECK(terminate, s.context);
}

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    s = open_session();
    if (!strcmp(mode, "spirv")) spirv();
    else if (!strcmp(mode, "flags")) flags();
    else if (!strcmp(mode, "device-address")) device_address(0);
    else if (!strcmp(mode, "stored-address")) device_address(1);
    else if (!strcmp(mode, "svm-commands")) svm_commands(0, 0);
    else if (!strcmp(mode, "host-commands")) svm_commands(1, 0);
    else if (!strcmp(mode, "remapped")) svm_commands(0, 1);
    else if (!strcmp(mode, "mutable")) mutable(0);
    else if (!strcmp(mode, "remapped-mutable")) mutable(1);
    else if (!strcmp(mode, "mipmaps")) mipmaps();
    else if (!strcmp(mode, "semaphores")) semaphores(0);
    else if (!strcmp(mode, "imported-semaphore")) semaphores(1);
    else if (!strcmp(mode, "sharing")) sharing();
    else if (!strcmp(mode, "unified-svm")) unified_svm();
    else if (!strcmp(mode, "small-extensions")) small_extensions();
    else return usage("newer_api MODE");
    report_calls();
}
