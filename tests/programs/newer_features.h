// For faulty_driver.c: extensions that none of the test drivers has, made of the real driver's core functions.

// Each level of a mipmapped 3D image or 2D array is an image of its own. Level 0 stands for them all.
static cl_mem levels[4];
static cl_uint level_count;

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *desc, void *host, cl_int *status) {
    if (desc->num_mip_levels < 2) return real.clCreateImage(context, flags, format, desc, host, status);
    cl_image_desc level = *desc;
    level.num_mip_levels = 0;
    for (level_count = 0; level_count < desc->num_mip_levels; level_count++)
        levels[level_count] = real.clCreateImage(context, flags, format, &level, NULL, status);
    return levels[0];
}

static cl_int image_info(cl_mem image, cl_image_info name, size_t room, void *value, size_t *size_out) {
    if (image != levels[0] || name != CL_IMAGE_NUM_MIP_LEVELS) return real.clGetImageInfo(image, name, room, value, size_out);
    return answer(&level_count, sizeof level_count, room, value, size_out);
}

#define WAITS cl_uint wait_count, const cl_event *waits, cl_event *event
#define AT_LEVEL(name, function, pointer) \
    static cl_int name(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin, const size_t *region, \
                       size_t row, size_t slice, pointer host, WAITS) { \
        if (image == levels[0] && origin[3] >= level_count) abort(); \
        if (image == levels[0]) image = levels[origin[3]]; \
        return real.function(queue, image, blocks, origin, region, row, slice, host, wait_count, waits, event); \
    }
AT_LEVEL(read_image, clEnqueueReadImage, void *)
AT_LEVEL(write_image, clEnqueueWriteImage, const void *)

// It serves for one signal and one wait, in either order.
struct semaphore {
    cl_event signalled;
    cl_device_id device;
};

static struct semaphore *create_semaphore(cl_context context, const cl_ulong *properties, cl_int *status) {
    struct semaphore made = {real.clCreateUserEvent(context, status)};
    real.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof made.device, &made.device, NULL);
    if (properties[0] == 0x2053 && properties[1] != (cl_ulong)made.device) *status = CL_INVALID_DEVICE;
    return memcpy(malloc(sizeof made), &made, sizeof made);
}

static cl_int semaphore_info(struct semaphore *semaphore, cl_uint name, size_t room, void *value, size_t *size_out) {
    return name == 0x2053 ? answer(&semaphore->device, sizeof semaphore->device, room, value, size_out) : CL_INVALID_VALUE;
}

static cl_int wait_semaphores(cl_command_queue queue, cl_uint count, struct semaphore **list, const cl_ulong *payloads, WAITS) {
    return real.clEnqueueBarrierWithWaitList(queue, 1, &list[0]->signalled, event);
}

static cl_int signal_semaphores(cl_command_queue queue, cl_uint count, struct semaphore **list, const cl_ulong *payloads, WAITS) {
    return real.clFinish(queue) ?: real.clSetUserEventStatus(list[0]->signalled, CL_COMPLETE);
}

static cl_int count_reference(void *object) { return object ? CL_SUCCESS : CL_INVALID_VALUE; }

static cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem *objects, WAITS) {
    return real.clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
}

static cl_mem from_direct3d(cl_context context, cl_mem_flags flags, void *resource, cl_int *status) {
    return real.clCreateBuffer(context, flags, 4, NULL, status);
}

static cl_int image_requirements(cl_context context, const cl_ulong *properties, cl_mem_flags flags,
                                 const cl_image_format *format, const cl_image_desc *desc, cl_uint name, size_t room,
                                 void *value, size_t *size_out) {
    return answer(&(size_t){4 * desc->image_width}, sizeof(size_t), room, value, size_out);
}

static void *allocate_svm(cl_context context, const cl_ulong *properties, cl_uint type, size_t size, cl_int *status) {
    *status = CL_SUCCESS;
    return real.clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
}

static cl_int free_svm(cl_context context, const cl_ulong *properties, cl_bitfield flags, void *memory) {
    real.clSVMFree(context, memory);
    return CL_SUCCESS;
}

// PoCL can remap no mutable commands. The copy that this one makes is the original.
static void *remap(void *commands, cl_bool automatic, cl_uint queue_count, void *queues, cl_uint count, void **originals,
                   void **copies, cl_int *status) {
    cl_platform_id platform;
    real_platforms(1, &platform, NULL);
    cl_int (*retain)(void *) = real.clGetExtensionFunctionAddressForPlatform(platform, "clRetainCommandBufferKHR");
    memcpy(copies, originals, count * sizeof *copies);
    *status = retain(commands);
    return commands;
}

static void *newer_function(cl_platform_id platform, const char *name) {
    const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"clCreateSemaphoreWithPropertiesKHR", create_semaphore},
        {"clGetSemaphoreInfoKHR", semaphore_info},
        {"clEnqueueWaitSemaphoresKHR", wait_semaphores},
        {"clEnqueueSignalSemaphoresKHR", signal_semaphores},
        {"clRetainSemaphoreKHR", count_reference},
        {"clReleaseSemaphoreKHR", count_reference},
        {"clTerminateContextKHR", count_reference},
        {"clEnqueueAcquireExternalMemObjectsKHR", hand_over},
        {"clEnqueueAcquireD3D11ObjectsKHR", hand_over},
        {"clCreateFromD3D11BufferKHR", from_direct3d},
        {"clEnqueueMigrateMemObjectEXT", real.clEnqueueMigrateMemObjects},
        {"clGetImageRequirementsInfoEXT", image_requirements},
        {"clRemapCommandBufferKHR", remap},
        {"clSVMAllocWithPropertiesKHR", allocate_svm},
        {"clSVMFreeWithPropertiesKHR", free_svm},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!strcmp(name, functions[i].name)) return functions[i].function;
    return real.clGetExtensionFunctionAddressForPlatform(platform, name);
}

#define NEWER_REPLACEMENTS \
    REPLACE(clCreateImage, create_image), REPLACE(clGetImageInfo, image_info), REPLACE(clEnqueueReadImage, read_image), \
    REPLACE(clEnqueueWriteImage, write_image), REPLACE(clGetExtensionFunctionAddressForPlatform, newer_function)
