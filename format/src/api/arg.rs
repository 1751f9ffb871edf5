//! The names that the table gives to arguments, so that a mistyped one does not compile.

macro_rules! names {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Arg { $($name),* }

        impl Arg {
            pub const fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }
        }
    };
}

names! {
    adapter_set adapter_type adapter_types adapters addressing_mode advice alignment arg_index arg_size arg_value args
    args_mem_loc args_size automatic binaries binary_status blocking buffer buffer_origin buffer_row_pitch
    buffer_slice_pitch byte callback_type command command_buffer command_queue config_types configs context count
    count_ret create_info create_type d3d_object depth desc desired device device_set device_timestamp device_type
    devices display dst_buffer dst_image dst_offset dst_origin dst_ptr dst_row_pitch dst_slice_pitch egl_image enable
    errcode_ret event events execution_status fd fill_color filter_mode flags format formats fourth func_name
    gl_buffer global_offset global_size handle handle_size handle_type handles handles_ret header_names headers height
    host_origin host_ptr host_timestamp il image image_type input input_size kernel kernel_name kernel_names kernels
    length lengths local_size map_flags max_packets memobj miplevel mutable_handle normalized_coords num_adapters
    num_configs num_devices num_entries num_events num_handles num_headers num_objects num_programs num_queues
    num_semaphores num_sync_points object_name object_type objects offset old_properties options origin packet_size
    param_name pattern pattern_size payloads pfn_free pfn_notify pipe plane platform platforms pointers program
    programs properties ptr queues region renderbuffer required resource row_pitch sampler second semaphore semaphores
    size size_ret sizes slice_pitch source spec_id spec_size spec_value src_buffer src_image src_offset src_origin
    src_ptr src_row_pitch src_slice_pitch strings subresource surface_info svm_type_index sync sync_point sync_points
    target texture third user_data user_func value value_size wait_list width work_dim
}
