//! Faults in the build options.

mod blame;
mod dangling_flag;
mod macro_value;
mod needed_option;
mod optimiser;
mod quoted_spaces;
mod several_options;
mod stray_word;
mod unknown_option;
mod vendor_option;
mod white_space;

pub const RULES: &[super::rule::Rule] = &[
    stray_word::RULE,
    dangling_flag::RULE,
    vendor_option::RULE,
    quoted_spaces::RULE,
    unknown_option::RULE,
    white_space::RULE,
    needed_option::RULE,
    macro_value::RULE,
    optimiser::RULE,
    several_options::RULE,
];
