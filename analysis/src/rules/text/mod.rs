//! Faults in how the application put its source together.

mod absent_kernel;
mod byte_order_mark;
mod decimal_comma;
pub mod missing_newline;
mod missing_semicolon;
mod undefined_macro;

pub const RULES: &[super::rule::Rule] = &[
    missing_newline::RULE,
    byte_order_mark::RULE,
    decimal_comma::RULE,
    missing_semicolon::RULE,
    undefined_macro::RULE,
    absent_kernel::RULE,
];
