//! Each rule on a small failure of its own, in a real compiler's words, and on a near miss.

mod calls;
mod headers;
mod language;
mod manual;
mod options;
mod sample;
mod text;

use clrr_analysis::rules;

#[test]
fn every_rule_has_a_test_of_its_name() {
    let tests = [
        include_str!("calls.rs"),
        include_str!("headers.rs"),
        include_str!("language.rs"),
        include_str!("options.rs"),
        include_str!("text.rs"),
    ]
    .concat();
    for rule in rules::all() {
        let head = format!("#[test]\nfn {}() {{", rule.name.replace('-', "_"));
        assert_eq!(tests.matches(&head).count(), 1, "{}", rule.name);
    }
}
