//! Faults in code that one compiler or device takes and another does not.

mod dialect;
mod double_literal;
mod generic_pointer;
mod inline_assembly;
mod language_version;
mod missing_extension;
mod missing_pragma;
mod pointer_conversion;
mod redefined_built_in;
mod reserved_word;
mod undefined_function;
mod unsupported_pragma;
mod wide_integer;

pub const RULES: &[super::rule::Rule] = &[
    redefined_built_in::RULE,
    reserved_word::RULE,
    double_literal::RULE,
    wide_integer::RULE,
    missing_extension::RULE,
    unsupported_pragma::RULE,
    missing_pragma::RULE,
    language_version::RULE,
    dialect::RULE,
    generic_pointer::RULE,
    undefined_function::RULE,
    pointer_conversion::RULE,
    inline_assembly::RULE,
];
