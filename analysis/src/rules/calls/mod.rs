//! Faults in calls other than builds from source.

mod no_driver;
mod no_such_device;
mod oversized_buffer;
mod small_buffer;
mod stale_binary;
mod unsupported_query;
mod work_group_size;

pub const RULES: &[super::rule::Rule] = &[
    small_buffer::RULE,
    unsupported_query::RULE,
    stale_binary::RULE,
    no_driver::RULE,
    no_such_device::RULE,
    oversized_buffer::RULE,
    work_group_size::RULE,
];
