//! Every OpenCL entry point that clrr knows, with the role of each argument.

/// Hands the whole table to the macro `$consumer`, which receives rows of the form
/// `name [version] Class (argument: Role, …) -> Returns;`.
///
/// `version` is the loader's symbol version; a function that is only fetched by address has none.
/// A row's position is its id in a trace, so new rows go at the end.
///
/// Version 0.9.5 of `cl_khr_command_buffer` added an argument to most of its commands. The
/// `_early` rows are the same symbols as drivers from before that define them.
///
/// A row keeps its number of values for ever. One that needs another is added anew, and the old
/// one, which is then only read, is named after the last format that wrote it.
#[macro_export]
#[rustfmt::skip]
macro_rules! for_each_function {
    ($consumer:ident) => { $consumer! {
        clGetPlatformIDs ["1.0"] Query (
            num_entries: Uint, platforms: OutHandles(Platform, num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clGetPlatformInfo ["1.0"] Query (
            platform: Handle(Platform), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clGetDeviceIDs ["1.0"] Query (
            platform: Handle(Platform), device_type: Flags(DeviceType), num_entries: Uint,
            devices: OutHandles(Device, num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clGetDeviceInfo ["1.0"] Query (
            device: Handle(Device), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clCreateContext ["1.0"] Create (
            properties: ContextProperties, num_devices: Uint, devices: Handles(Device, num_devices),
            pfn_notify: Callback(ContextMessage), user_data: UserData, errcode_ret: OutError
        ) -> New(Context);
        clCreateContextFromType ["1.0"] Create (
            properties: ContextProperties, device_type: Flags(DeviceType), pfn_notify: Callback(ContextMessage),
            user_data: UserData, errcode_ret: OutError
        ) -> New(Context);
        clRetainContext ["1.0"] Retain (context: Handle(Context)) -> Status;
        clReleaseContext ["1.0"] Release (context: Handle(Context)) -> Status;
        clGetContextInfo ["1.0"] Query (
            context: Handle(Context), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clCreateCommandQueue ["1.0"] Create (
            context: Handle(Context), device: Handle(Device), properties: Flags(QueueProperties), errcode_ret: OutError
        ) -> New(Queue);
        clRetainCommandQueue ["1.0"] Retain (command_queue: Handle(Queue)) -> Status;
        clReleaseCommandQueue ["1.0"] Release (command_queue: Handle(Queue)) -> Status;
        clGetCommandQueueInfo ["1.0"] Query (
            command_queue: Handle(Queue), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clSetCommandQueueProperty ["1.0"] Set (
            command_queue: Handle(Queue), properties: Flags(QueueProperties), enable: Bool, old_properties: OutUlong
        ) -> Status;
        clCreateBuffer ["1.0"] Create (
            context: Handle(Context), flags: Flags(Memory), size: Size, host_ptr: HostInit(flags, Linear(size)),
            errcode_ret: OutError
        ) -> New(Mem);
        clCreateImage2D ["1.0"] Create (
            context: Handle(Context), flags: Flags(Memory), format: ImageFormat, width: Size, height: Size,
            row_pitch: Size, host_ptr: HostInit(flags, NewImage2D { format, width, height, row_pitch }),
            errcode_ret: OutError
        ) -> New(Mem);
        clCreateImage3D ["1.0"] Create (
            context: Handle(Context), flags: Flags(Memory), format: ImageFormat, width: Size, height: Size, depth: Size,
            row_pitch: Size, slice_pitch: Size,
            host_ptr: HostInit(flags, NewImage3D { format, width, height, depth, row_pitch, slice_pitch }),
            errcode_ret: OutError
        ) -> New(Mem);
        clRetainMemObject ["1.0"] Retain (memobj: Handle(Mem)) -> Status;
        clReleaseMemObject ["1.0"] Release (memobj: Handle(Mem)) -> Status;
        clGetSupportedImageFormats ["1.0"] Query (
            context: Handle(Context), flags: Flags(Memory), image_type: Enum, num_entries: Uint,
            formats: OutFormats(num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clGetMemObjectInfo ["1.0"] Query (
            memobj: Handle(Mem), param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clGetImageInfo ["1.0"] Query (
            image: Handle(Mem), param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clCreateSampler ["1.0"] Create (
            context: Handle(Context), normalized_coords: Bool, addressing_mode: Enum, filter_mode: Enum,
            errcode_ret: OutError
        ) -> New(Sampler);
        clRetainSampler ["1.0"] Retain (sampler: Handle(Sampler)) -> Status;
        clReleaseSampler ["1.0"] Release (sampler: Handle(Sampler)) -> Status;
        clGetSamplerInfo ["1.0"] Query (
            sampler: Handle(Sampler), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clCreateProgramWithSource ["1.0"] Create (
            context: Handle(Context), count: Uint, strings: Strings(count, Some(lengths)), lengths: Sizes(count),
            errcode_ret: OutError
        ) -> New(Program);
        clCreateProgramWithBinary ["1.0"] Create (
            context: Handle(Context), num_devices: Uint, devices: Handles(Device, num_devices),
            lengths: Sizes(num_devices), binaries: Binaries(num_devices, lengths),
            binary_status: OutStatuses(num_devices), errcode_ret: OutError
        ) -> New(Program);
        clRetainProgram ["1.0"] Retain (program: Handle(Program)) -> Status;
        clReleaseProgram ["1.0"] Release (program: Handle(Program)) -> Status;
        clBuildProgram ["1.0"] Build (
            program: Handle(Program), num_devices: Uint, devices: Handles(Device, num_devices), options: Text,
            pfn_notify: Callback(BuildDone), user_data: UserData
        ) -> Status;
        clUnloadCompiler ["1.0"] Set () -> Status;
        clGetProgramInfo ["1.0"] Query (
            program: Handle(Program), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clGetProgramBuildInfo ["1.0"] Query (
            program: Handle(Program), device: Handle(Device), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clCreateKernel ["1.0"] Create (
            program: Handle(Program), kernel_name: Text, errcode_ret: OutError
        ) -> New(Kernel);
        clCreateKernelsInProgram ["1.0"] Create (
            program: Handle(Program), num_entries: Uint, kernels: OutHandles(Kernel, num_entries, count_ret),
            count_ret: OutUint
        ) -> Status;
        clRetainKernel ["1.0"] Retain (kernel: Handle(Kernel)) -> Status;
        clReleaseKernel ["1.0"] Release (kernel: Handle(Kernel)) -> Status;
        clSetKernelArg ["1.0"] Set (
            kernel: Handle(Kernel), arg_index: Uint, arg_size: Size, arg_value: KernelArgument(arg_size)
        ) -> Status;
        clGetKernelInfo ["1.0"] Query (
            kernel: Handle(Kernel), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clGetKernelWorkGroupInfo ["1.0"] Query (
            kernel: Handle(Kernel), device: Handle(Device), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clWaitForEvents ["1.0"] Wait (num_events: Uint, events: Handles(Event, num_events)) -> Status;
        clGetEventInfo ["1.0"] Query (
            event: Handle(Event), param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clRetainEvent ["1.0"] Retain (event: Handle(Event)) -> Status;
        clReleaseEvent ["1.0"] Release (event: Handle(Event)) -> Status;
        clGetEventProfilingInfo ["1.0"] Query (
            event: Handle(Event), param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clFlush ["1.0"] Set (command_queue: Handle(Queue)) -> Status;
        clFinish ["1.0"] Wait (command_queue: Handle(Queue)) -> Status;
        clEnqueueReadBuffer ["1.0"] Enqueue (
            command_queue: Handle(Queue), buffer: Handle(Mem), blocking: Blocking, offset: Size, size: Size,
            ptr: HostOut(Linear(size)), num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clEnqueueWriteBuffer ["1.0"] Enqueue (
            command_queue: Handle(Queue), buffer: Handle(Mem), blocking: Blocking, offset: Size, size: Size,
            ptr: HostIn(Linear(size)), num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueCopyBuffer ["1.0"] Enqueue (
            command_queue: Handle(Queue), src_buffer: Handle(Mem), dst_buffer: Handle(Mem), src_offset: Size,
            dst_offset: Size, size: Size, num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clEnqueueReadImage ["1.0"] Enqueue (
            command_queue: Handle(Queue), image: Handle(Mem), blocking: Blocking, origin: Origin(image), region: Triple,
            row_pitch: Size, slice_pitch: Size, ptr: HostOut(Image { image, region, row_pitch, slice_pitch }),
            num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueWriteImage ["1.0"] Enqueue (
            command_queue: Handle(Queue), image: Handle(Mem), blocking: Blocking, origin: Origin(image), region: Triple,
            row_pitch: Size, slice_pitch: Size, ptr: HostIn(Image { image, region, row_pitch, slice_pitch }),
            num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueCopyImage ["1.0"] Enqueue (
            command_queue: Handle(Queue), src_image: Handle(Mem), dst_image: Handle(Mem), src_origin: Origin(src_image),
            dst_origin: Origin(dst_image), region: Triple, num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clEnqueueCopyImageToBuffer ["1.0"] Enqueue (
            command_queue: Handle(Queue), src_image: Handle(Mem), dst_buffer: Handle(Mem),
            src_origin: Origin(src_image), region: Triple, dst_offset: Size, num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueCopyBufferToImage ["1.0"] Enqueue (
            command_queue: Handle(Queue), src_buffer: Handle(Mem), dst_image: Handle(Mem), src_offset: Size,
            dst_origin: Origin(dst_image), region: Triple, num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clEnqueueMapBuffer ["1.0"] Map (
            command_queue: Handle(Queue), buffer: Handle(Mem), blocking: Blocking, map_flags: Flags(Map), offset: Size,
            size: Size, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event),
            errcode_ret: OutError
        ) -> New(Mapping);
        clEnqueueMapImage ["1.0"] Map (
            command_queue: Handle(Queue), image: Handle(Mem), blocking: Blocking, map_flags: Flags(Map),
            origin: Origin(image), region: Triple, row_pitch: OutSize, slice_pitch: OutSize, num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event), errcode_ret: OutError
        ) -> New(Mapping);
        clEnqueueUnmapMemObject ["1.0"] Unmap (
            command_queue: Handle(Queue), memobj: Handle(Mem), ptr: Mapped(memobj), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueNDRangeKernel ["1.0"] Launch (
            command_queue: Handle(Queue), kernel: Handle(Kernel), work_dim: Uint, global_offset: WorkSizes(work_dim),
            global_size: WorkSizes(work_dim), local_size: WorkSizes(work_dim), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueTask ["1.0"] Launch (
            command_queue: Handle(Queue), kernel: Handle(Kernel), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueNativeKernel ["1.0"] Foreign (
            command_queue: Handle(Queue), user_func: Opaque, args: Opaque, args_size: Size, num_objects: Uint,
            objects: Handles(Mem, num_objects), args_mem_loc: Opaque, num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMarker ["1.0"] Enqueue (command_queue: Handle(Queue), event: OutHandle(Event)) -> Status;
        clEnqueueWaitForEvents ["1.0"] Enqueue (
            command_queue: Handle(Queue), num_events: Uint, events: Handles(Event, num_events)
        ) -> Status;
        clEnqueueBarrier ["1.0"] Enqueue (command_queue: Handle(Queue)) -> Status;
        clGetExtensionFunctionAddress ["1.0"] Query (func_name: Text) -> Address;
        clCreateFromGLBuffer ["1.0"] Foreign (
            context: Handle(Context), flags: Flags(Memory), gl_buffer: Uint, errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromGLTexture2D ["1.0"] Foreign (
            context: Handle(Context), flags: Flags(Memory), target: Uint, miplevel: Int, texture: Uint,
            errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromGLTexture3D ["1.0"] Foreign (
            context: Handle(Context), flags: Flags(Memory), target: Uint, miplevel: Int, texture: Uint,
            errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromGLRenderbuffer ["1.0"] Foreign (
            context: Handle(Context), flags: Flags(Memory), renderbuffer: Uint, errcode_ret: OutError
        ) -> New(Mem);
        clGetGLObjectInfo ["1.0"] Foreign (
            memobj: Handle(Mem), object_type: OutUint, object_name: OutUint
        ) -> Status;
        clGetGLTextureInfo ["1.0"] Foreign (
            memobj: Handle(Mem), param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clEnqueueAcquireGLObjects ["1.0"] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueReleaseGLObjects ["1.0"] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clGetGLContextInfoKHR ["1.0"] Foreign (
            properties: ContextProperties, param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clSetEventCallback ["1.1"] Set (
            event: Handle(Event), callback_type: ExecutionStatus, pfn_notify: Callback(EventReached),
            user_data: UserData
        ) -> Status;
        clCreateSubBuffer ["1.1"] Create (
            buffer: Handle(Mem), flags: Flags(Memory), create_type: Enum, create_info: BufferRegion(create_type),
            errcode_ret: OutError
        ) -> New(Mem);
        clSetMemObjectDestructorCallback ["1.1"] Set (
            memobj: Handle(Mem), pfn_notify: Callback(Destroyed), user_data: UserData
        ) -> Status;
        clCreateUserEvent ["1.1"] Create (context: Handle(Context), errcode_ret: OutError) -> New(Event);
        clSetUserEventStatus ["1.1"] Set (event: Handle(Event), execution_status: ExecutionStatus) -> Status;
        clEnqueueReadBufferRect ["1.1"] Enqueue (
            command_queue: Handle(Queue), buffer: Handle(Mem), blocking: Blocking, buffer_origin: Triple,
            host_origin: Triple, region: Triple, buffer_row_pitch: Size, buffer_slice_pitch: Size, row_pitch: Size,
            slice_pitch: Size, ptr: HostOut(Rect { host_origin, region, row_pitch, slice_pitch }), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueWriteBufferRect ["1.1"] Enqueue (
            command_queue: Handle(Queue), buffer: Handle(Mem), blocking: Blocking, buffer_origin: Triple,
            host_origin: Triple, region: Triple, buffer_row_pitch: Size, buffer_slice_pitch: Size, row_pitch: Size,
            slice_pitch: Size, ptr: HostIn(Rect { host_origin, region, row_pitch, slice_pitch }), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueCopyBufferRect ["1.1"] Enqueue (
            command_queue: Handle(Queue), src_buffer: Handle(Mem), dst_buffer: Handle(Mem), src_origin: Triple,
            dst_origin: Triple, region: Triple, src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size,
            dst_slice_pitch: Size, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clCreateSubDevicesEXT ["1.1"] Create (
            device: Handle(Device), properties: Partition, num_entries: Uint,
            devices: OutHandles(Device, num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clRetainDeviceEXT ["1.1"] Retain (device: Handle(Device)) -> Status;
        clReleaseDeviceEXT ["1.1"] Release (device: Handle(Device)) -> Status;
        clCreateEventFromGLsyncKHR ["1.1"] Foreign (
            context: Handle(Context), sync: Opaque, errcode_ret: OutError
        ) -> New(Event);
        clCreateSubDevices ["1.2"] Create (
            device: Handle(Device), properties: Partition, num_entries: Uint,
            devices: OutHandles(Device, num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clRetainDevice ["1.2"] Retain (device: Handle(Device)) -> Status;
        clReleaseDevice ["1.2"] Release (device: Handle(Device)) -> Status;
        clCreateImage ["1.2"] Create (
            context: Handle(Context), flags: Flags(Memory), format: ImageFormat, desc: ImageDesc,
            host_ptr: HostInit(flags, NewImage { format, desc }), errcode_ret: OutError
        ) -> New(Mem);
        clCreateProgramWithBuiltInKernels ["1.2"] Create (
            context: Handle(Context), num_devices: Uint, devices: Handles(Device, num_devices), kernel_names: Text,
            errcode_ret: OutError
        ) -> New(Program);
        clCompileProgram ["1.2"] Build (
            program: Handle(Program), num_devices: Uint, devices: Handles(Device, num_devices), options: Text,
            num_headers: Uint, headers: Handles(Program, num_headers), header_names: Strings(num_headers, None),
            pfn_notify: Callback(BuildDone), user_data: UserData
        ) -> Status;
        clLinkProgram ["1.2"] Build (
            context: Handle(Context), num_devices: Uint, devices: Handles(Device, num_devices), options: Text,
            num_programs: Uint, programs: Handles(Program, num_programs), pfn_notify: Callback(BuildDone),
            user_data: UserData, errcode_ret: OutError
        ) -> New(Program);
        clUnloadPlatformCompiler ["1.2"] Set (platform: Handle(Platform)) -> Status;
        clGetKernelArgInfo ["1.2"] Query (
            kernel: Handle(Kernel), arg_index: Uint, param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clEnqueueFillBuffer ["1.2"] Enqueue (
            command_queue: Handle(Queue), buffer: Handle(Mem), pattern: Pattern(pattern_size), pattern_size: Size,
            offset: Size, size: Size, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueFillImage ["1.2"] Enqueue (
            command_queue: Handle(Queue), image: Handle(Mem), fill_color: FillColor(image), origin: Origin(image),
            region: Triple, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMigrateMemObjects ["1.2"] Enqueue (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects),
            flags: Flags(Migration), num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMarkerWithWaitList ["1.2"] Enqueue (
            command_queue: Handle(Queue), num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clEnqueueBarrierWithWaitList ["1.2"] Enqueue (
            command_queue: Handle(Queue), num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clGetExtensionFunctionAddressForPlatform ["1.2"] Query (
            platform: Handle(Platform), func_name: Text
        ) -> Address;
        clCreateFromGLTexture ["1.2"] Foreign (
            context: Handle(Context), flags: Flags(Memory), target: Uint, miplevel: Int, texture: Uint,
            errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromEGLImageKHR ["1.0"] Foreign (
            context: Handle(Context), display: Opaque, egl_image: Opaque, flags: Flags(Memory), properties: Opaque,
            errcode_ret: OutError
        ) -> New(Mem);
        clEnqueueAcquireEGLObjectsKHR ["1.0"] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueReleaseEGLObjectsKHR ["1.0"] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clCreateEventFromEGLSyncKHR ["1.0"] Foreign (
            context: Handle(Context), sync: Opaque, display: Opaque, errcode_ret: OutError
        ) -> New(Event);
        clCreateCommandQueueWithProperties ["2.0"] Create (
            context: Handle(Context), device: Handle(Device), properties: Properties, errcode_ret: OutError
        ) -> New(Queue);
        clCreatePipe ["2.0"] Create (
            context: Handle(Context), flags: Flags(Memory), packet_size: Uint, max_packets: Uint,
            properties: Properties, errcode_ret: OutError
        ) -> New(Mem);
        clGetPipeInfo ["2.0"] Query (
            pipe: Handle(Mem), param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clSVMAlloc ["2.0"] Create (
            context: Handle(Context), flags: Flags(Memory), size: Size, alignment: Uint
        ) -> New(Svm);
        clSVMFree ["2.0"] Release (context: Handle(Context), ptr: Svm) -> Nothing;
        clEnqueueSVMFree ["2.0"] Enqueue (
            command_queue: Handle(Queue), count: Uint, pointers: Svms(count), pfn_free: Callback(SvmFree),
            user_data: UserData, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueSVMMemcpy ["2.0"] Enqueue (
            command_queue: Handle(Queue), blocking: Blocking, dst_ptr: HostOrSvmOut(size), src_ptr: HostOrSvmIn(size),
            size: Size, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueSVMMemFill ["2.0"] Enqueue (
            command_queue: Handle(Queue), ptr: Svm, pattern: Pattern(pattern_size), pattern_size: Size, size: Size,
            num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueSVMMap ["2.0"] Map (
            command_queue: Handle(Queue), blocking: Blocking, map_flags: Flags(Map), ptr: Svm, size: Size,
            num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueSVMUnmap ["2.0"] Unmap (
            command_queue: Handle(Queue), ptr: Svm, num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clCreateSamplerWithProperties ["2.0"] Create (
            context: Handle(Context), properties: Properties, errcode_ret: OutError
        ) -> New(Sampler);
        clSetKernelArgSVMPointer ["2.0"] Set (kernel: Handle(Kernel), arg_index: Uint, arg_value: Svm) -> Status;
        clSetKernelExecInfo ["2.0"] Set (
            kernel: Handle(Kernel), param_name: Enum, value_size: Size, value: ExecInfo(param_name, value_size)
        ) -> Status;
        clGetKernelSubGroupInfoKHR ["2.0"] Query (
            kernel: Handle(Kernel), device: Handle(Device), param_name: Query, input_size: Size,
            input: Bytes(input_size), value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clCloneKernel ["2.1"] Create (kernel: Handle(Kernel), errcode_ret: OutError) -> New(Kernel);
        clCreateProgramWithIL ["2.1"] Create (
            context: Handle(Context), il: Bytes(length), length: Size, errcode_ret: OutError
        ) -> New(Program);
        clEnqueueSVMMigrateMem ["2.1"] Enqueue (
            command_queue: Handle(Queue), count: Uint, pointers: Svms(count), sizes: Sizes(count),
            flags: Flags(Migration), num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clGetDeviceAndHostTimer ["2.1"] Query (
            device: Handle(Device), device_timestamp: OutUlong, host_timestamp: OutUlong
        ) -> Status;
        clGetHostTimer ["2.1"] Query (device: Handle(Device), host_timestamp: OutUlong) -> Status;
        clGetKernelSubGroupInfo ["2.1"] Query (
            kernel: Handle(Kernel), device: Handle(Device), param_name: Query, input_size: Size,
            input: Bytes(input_size), value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clSetDefaultDeviceCommandQueue ["2.1"] Set (
            context: Handle(Context), device: Handle(Device), command_queue: Handle(Queue)
        ) -> Status;
        clSetProgramReleaseCallback ["2.2"] Set (
            program: Handle(Program), pfn_notify: Callback(Destroyed), user_data: UserData
        ) -> Status;
        clSetProgramSpecializationConstant ["2.2"] Set (
            program: Handle(Program), spec_id: Uint, spec_size: Size, spec_value: Bytes(spec_size)
        ) -> Status;
        clCreateBufferWithProperties ["3.0"] Create (
            context: Handle(Context), properties: Properties, flags: Flags(Memory), size: Size,
            host_ptr: HostInit(flags, Linear(size)), errcode_ret: OutError
        ) -> New(Mem);
        clCreateImageWithProperties ["3.0"] Create (
            context: Handle(Context), properties: Properties, flags: Flags(Memory), format: ImageFormat,
            desc: ImageDesc, host_ptr: HostInit(flags, NewImage { format, desc }), errcode_ret: OutError
        ) -> New(Mem);
        clSetContextDestructorCallback ["3.0"] Set (
            context: Handle(Context), pfn_notify: Callback(Destroyed), user_data: UserData
        ) -> Status;
        clCreateProgramWithILKHR [] Create (
            context: Handle(Context), il: Bytes(length), length: Size, errcode_ret: OutError
        ) -> New(Program);
        clCreateCommandQueueWithPropertiesKHR [] Create (
            context: Handle(Context), device: Handle(Device), properties: Properties, errcode_ret: OutError
        ) -> New(Queue);
        clGetKernelSuggestedLocalWorkSizeKHR [] Query (
            command_queue: Handle(Queue), kernel: Handle(Kernel), work_dim: Uint, global_offset: WorkSizes(work_dim),
            global_size: WorkSizes(work_dim), local_size: OutWorkSizes(work_dim)
        ) -> Status;
        clHostMemAllocINTEL [] Create (
            context: Handle(Context), properties: Properties, size: Size, alignment: Uint, errcode_ret: OutError
        ) -> New(Svm);
        clDeviceMemAllocINTEL [] Create (
            context: Handle(Context), device: Handle(Device), properties: Properties, size: Size, alignment: Uint,
            errcode_ret: OutError
        ) -> New(Svm);
        clSharedMemAllocINTEL [] Create (
            context: Handle(Context), device: Handle(Device), properties: Properties, size: Size, alignment: Uint,
            errcode_ret: OutError
        ) -> New(Svm);
        clMemFreeINTEL [] Release (context: Handle(Context), ptr: Svm) -> Status;
        clMemBlockingFreeINTEL [] Release (context: Handle(Context), ptr: Svm) -> Status;
        clGetMemAllocInfoINTEL [] Query (
            context: Handle(Context), ptr: Svm, param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clSetKernelArgMemPointerINTEL [] Set (kernel: Handle(Kernel), arg_index: Uint, arg_value: Svm) -> Status;
        clEnqueueMemsetINTEL [] Enqueue (
            command_queue: Handle(Queue), ptr: Svm, byte: Int, size: Size, num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMemFillINTEL [] Enqueue (
            command_queue: Handle(Queue), ptr: Svm, pattern: Pattern(pattern_size), pattern_size: Size, size: Size,
            num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMemcpyINTEL [] Enqueue (
            command_queue: Handle(Queue), blocking: Blocking, dst_ptr: HostOrSvmOut(size), src_ptr: HostOrSvmIn(size),
            size: Size, num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMigrateMemINTEL [] Enqueue (
            command_queue: Handle(Queue), ptr: Svm, size: Size, flags: Flags(Migration), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueMemAdviseINTEL [] Enqueue (
            command_queue: Handle(Queue), ptr: Svm, size: Size, advice: Uint, num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clCreateBufferWithPropertiesINTEL [] Create (
            context: Handle(Context), properties: Properties, flags: Flags(Memory), size: Size,
            host_ptr: HostInit(flags, Linear(size)), errcode_ret: OutError
        ) -> New(Mem);
        clCreateCommandBufferKHR [] Create (
            num_queues: Uint, queues: Handles(Queue, num_queues), properties: Properties, errcode_ret: OutError
        ) -> New(CommandBuffer);
        clFinalizeCommandBufferKHR [] Set (command_buffer: Handle(CommandBuffer)) -> Status;
        clRetainCommandBufferKHR [] Retain (command_buffer: Handle(CommandBuffer)) -> Status;
        clReleaseCommandBufferKHR [] Release (command_buffer: Handle(CommandBuffer)) -> Status;
        clGetCommandBufferInfoKHR [] Query (
            command_buffer: Handle(CommandBuffer), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clEnqueueCommandBufferKHR [] Launch (
            num_queues: Uint, queues: Handles(Queue, num_queues), command_buffer: Handle(CommandBuffer),
            num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clCommandNDRangeKernelKHR_format1 [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            kernel: Handle(Kernel), work_dim: Uint, global_offset: WorkSizes(work_dim),
            global_size: WorkSizes(work_dim), local_size: WorkSizes(work_dim), num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandBarrierWithWaitListKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyBufferKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            src_buffer: Handle(Mem), dst_buffer: Handle(Mem), src_offset: Size, dst_offset: Size, size: Size,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyBufferRectKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            src_buffer: Handle(Mem), dst_buffer: Handle(Mem), src_origin: Triple, dst_origin: Triple, region: Triple,
            src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size, dst_slice_pitch: Size,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyBufferToImageKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            src_buffer: Handle(Mem), dst_image: Handle(Mem), src_offset: Size, dst_origin: Origin(dst_image),
            region: Triple, num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint,
            mutable_handle: Opaque
        ) -> Status;
        clCommandCopyImageKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            src_image: Handle(Mem), dst_image: Handle(Mem), src_origin: Origin(src_image),
            dst_origin: Origin(dst_image), region: Triple, num_sync_points: Uint, sync_points: Uints(num_sync_points),
            sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyImageToBufferKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            src_image: Handle(Mem), dst_buffer: Handle(Mem), src_origin: Origin(src_image), region: Triple,
            dst_offset: Size, num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint,
            mutable_handle: Opaque
        ) -> Status;
        clCommandFillBufferKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            buffer: Handle(Mem), pattern: Pattern(pattern_size), pattern_size: Size, offset: Size, size: Size,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandFillImageKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            image: Handle(Mem), fill_color: FillColor(image), origin: Origin(image), region: Triple,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandBarrierWithWaitListKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyBufferKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), src_buffer: Handle(Mem),
            dst_buffer: Handle(Mem), src_offset: Size, dst_offset: Size, size: Size, num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyBufferRectKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), src_buffer: Handle(Mem),
            dst_buffer: Handle(Mem), src_origin: Triple, dst_origin: Triple, region: Triple, src_row_pitch: Size,
            src_slice_pitch: Size, dst_row_pitch: Size, dst_slice_pitch: Size, num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyBufferToImageKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), src_buffer: Handle(Mem),
            dst_image: Handle(Mem), src_offset: Size, dst_origin: Origin(dst_image), region: Triple,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyImageKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), src_image: Handle(Mem),
            dst_image: Handle(Mem), src_origin: Origin(src_image), dst_origin: Origin(dst_image), region: Triple,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandCopyImageToBufferKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), src_image: Handle(Mem),
            dst_buffer: Handle(Mem), src_origin: Origin(src_image), region: Triple, dst_offset: Size,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandFillBufferKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), buffer: Handle(Mem),
            pattern: Pattern(pattern_size), pattern_size: Size, offset: Size, size: Size, num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandFillImageKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), image: Handle(Mem),
            fill_color: FillColor(image), origin: Origin(image), region: Triple, num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clGetKernelSuggestedLocalWorkSize ["3.1"] Query (
            command_queue: Handle(Queue), kernel: Handle(Kernel), work_dim: Uint, global_offset: WorkSizes(work_dim),
            global_size: WorkSizes(work_dim), local_size: OutWorkSizes(work_dim)
        ) -> Status;
        clCommandNDRangeKernelKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties,
            kernel: Handle(Kernel), work_dim: Uint, global_offset: WorkSizes(work_dim),
            global_size: WorkSizes(work_dim), local_size: WorkSizes(work_dim), num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: OutHandle(MutableCommand)
        ) -> Status;
        clCommandSVMMemcpyKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties, dst_ptr: Svm,
            src_ptr: Svm, size: Size, num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint,
            mutable_handle: Opaque
        ) -> Status;
        clCommandSVMMemFillKHR [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), properties: Properties, ptr: Svm,
            pattern: Pattern(pattern_size), pattern_size: Size, size: Size, num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandSVMMemcpyKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), dst_ptr: Svm, src_ptr: Svm, size: Size,
            num_sync_points: Uint, sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clCommandSVMMemFillKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), command_queue: Handle(Queue), ptr: Svm,
            pattern: Pattern(pattern_size), pattern_size: Size, size: Size, num_sync_points: Uint,
            sync_points: Uints(num_sync_points), sync_point: OutUint, mutable_handle: Opaque
        ) -> Status;
        clUpdateMutableCommandsKHR [] Set (
            command_buffer: Handle(CommandBuffer), num_configs: Uint, config_types: Uints(num_configs),
            configs: Updates(num_configs, config_types)
        ) -> Status;
        // Such a driver takes two arguments or four. All are in registers, so each is passed on unread.
        clUpdateMutableCommandsKHR_early [] Set (
            command_buffer: Handle(CommandBuffer), second: Opaque, third: Opaque, fourth: Opaque
        ) -> Status;
        clGetMutableCommandInfoKHR [] Query (
            command: Handle(MutableCommand), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clRemapCommandBufferKHR [] Create (
            command_buffer: Handle(CommandBuffer), automatic: Bool, num_queues: Uint,
            queues: Handles(Queue, num_queues), num_handles: Uint, handles: Handles(MutableCommand, num_handles),
            handles_ret: OutCommands(num_handles), errcode_ret: OutError
        ) -> New(CommandBuffer);
        clSetKernelArgDevicePointerEXT [] Set (
            kernel: Handle(Kernel), arg_index: Uint, arg_value: DeviceAddress
        ) -> Status;
        clCreateSemaphoreWithPropertiesKHR [] Create (
            context: Handle(Context), properties: Properties, errcode_ret: OutError
        ) -> New(Semaphore);
        clRetainSemaphoreKHR [] Retain (semaphore: Handle(Semaphore)) -> Status;
        clReleaseSemaphoreKHR [] Release (semaphore: Handle(Semaphore)) -> Status;
        clGetSemaphoreInfoKHR [] Query (
            semaphore: Handle(Semaphore), param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clEnqueueWaitSemaphoresKHR [] Enqueue (
            command_queue: Handle(Queue), num_semaphores: Uint, semaphores: Handles(Semaphore, num_semaphores),
            payloads: Payloads(num_semaphores), num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clEnqueueSignalSemaphoresKHR [] Enqueue (
            command_queue: Handle(Queue), num_semaphores: Uint, semaphores: Handles(Semaphore, num_semaphores),
            payloads: Payloads(num_semaphores), num_events: Uint, wait_list: Handles(Event, num_events),
            event: OutHandle(Event)
        ) -> Status;
        clGetSemaphoreHandleForTypeKHR [] Foreign (
            semaphore: Handle(Semaphore), device: Handle(Device), handle_type: Enum, handle_size: Size, handle: Opaque,
            size_ret: OutSize
        ) -> Status;
        clReImportSemaphoreSyncFdKHR [] Foreign (
            semaphore: Handle(Semaphore), properties: Properties, fd: Int
        ) -> Status;
        clEnqueueAcquireExternalMemObjectsKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueReleaseExternalMemObjectsKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clTerminateContextKHR [] Set (context: Handle(Context)) -> Status;
        clEnqueueMigrateMemObjectEXT [] Enqueue (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects),
            flags: Flags(Migration), num_events: Uint, wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clGetImageRequirementsInfoEXT [] Query (
            context: Handle(Context), properties: Properties, flags: Flags(Memory), format: ImageFormat,
            desc: ImageDesc, param_name: Query, value_size: Size, value: OutInfo(param_name, value_size, size_ret),
            size_ret: OutSize
        ) -> Status;
        clSVMAllocWithPropertiesKHR [] Create (
            context: Handle(Context), properties: Properties, svm_type_index: Uint, size: Size, errcode_ret: OutError
        ) -> New(Svm);
        clSVMFreeWithPropertiesKHR [] Release (
            context: Handle(Context), properties: Properties, flags: Flags(Reserved), ptr: Svm
        ) -> Status;
        clGetSVMPointerInfoKHR [] Query (
            context: Handle(Context), device: Handle(Device), ptr: Svm, param_name: Query, value_size: Size,
            value: OutInfo(param_name, value_size, size_ret), size_ret: OutSize
        ) -> Status;
        clGetSVMSuggestedTypeIndexKHR [] Query (
            context: Handle(Context), required: Flags(SvmType), desired: Flags(SvmType), properties: Properties,
            size: Size, svm_type_index: OutUint
        ) -> Status;
        clGetDeviceIDsFromD3D10KHR [] Foreign (
            platform: Handle(Platform), source: Enum, d3d_object: Opaque, device_set: Enum, num_entries: Uint,
            devices: OutHandles(Device, num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clCreateFromD3D10BufferKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), resource: Opaque, errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromD3D10Texture2DKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), resource: Opaque, subresource: Uint, errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromD3D10Texture3DKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), resource: Opaque, subresource: Uint, errcode_ret: OutError
        ) -> New(Mem);
        clEnqueueAcquireD3D10ObjectsKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueReleaseD3D10ObjectsKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clGetDeviceIDsFromD3D11KHR [] Foreign (
            platform: Handle(Platform), source: Enum, d3d_object: Opaque, device_set: Enum, num_entries: Uint,
            devices: OutHandles(Device, num_entries, count_ret), count_ret: OutUint
        ) -> Status;
        clCreateFromD3D11BufferKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), resource: Opaque, errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromD3D11Texture2DKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), resource: Opaque, subresource: Uint, errcode_ret: OutError
        ) -> New(Mem);
        clCreateFromD3D11Texture3DKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), resource: Opaque, subresource: Uint, errcode_ret: OutError
        ) -> New(Mem);
        clEnqueueAcquireD3D11ObjectsKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueReleaseD3D11ObjectsKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clGetDeviceIDsFromDX9MediaAdapterKHR [] Foreign (
            platform: Handle(Platform), num_adapters: Uint, adapter_types: Uints(num_adapters), adapters: Opaque,
            adapter_set: Enum, num_entries: Uint, devices: OutHandles(Device, num_entries, count_ret),
            count_ret: OutUint
        ) -> Status;
        clCreateFromDX9MediaSurfaceKHR [] Foreign (
            context: Handle(Context), flags: Flags(Memory), adapter_type: Enum, surface_info: Opaque, plane: Uint,
            errcode_ret: OutError
        ) -> New(Mem);
        clEnqueueAcquireDX9MediaSurfacesKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
        clEnqueueReleaseDX9MediaSurfacesKHR [] Foreign (
            command_queue: Handle(Queue), num_objects: Uint, objects: Handles(Mem, num_objects), num_events: Uint,
            wait_list: Handles(Event, num_events), event: OutHandle(Event)
        ) -> Status;
    } };
}
