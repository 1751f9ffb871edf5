//! The tables of `docs/causes.md`.

use std::fmt::Write;

use clrr_analysis::rules::{Rule, TOPICS, Tier};

const START: &str = "<!-- The tables are generated from the rules. -->\n";
const END: &str = "<!-- End of the tables. -->";

fn row(rule: &Rule) -> String {
    let remark = (!rule.pattern.is_empty()).then(|| format!("For a remark: {}", rule.pattern));
    let evidence = rule.evidence.iter().copied().chain(remark.as_deref());
    let evidence = Vec::from_iter(evidence).join(". ");
    let group = match rule.tier {
        _ if rule.change.is_empty() => "",
        Tier::Spelling => "Spelling: ",
        Tier::Removal => "Removal: ",
        Tier::Version => "Version: ",
        Tier::Code => "Code: ",
        Tier::LastResort => "Last resort: ",
    };
    let (name, fault, change) = (rule.name, rule.fault, rule.change);
    format!("| `{name}` | {fault} | {evidence} | {group}{change} |\n")
}

#[test]
fn the_manual_is_what_the_rules_say() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/causes.md");
    let page = std::fs::read_to_string(path).unwrap();
    let mut fresh = format!("{}{START}\n", page.split_once(START).unwrap().0);
    for (topic, rules) in TOPICS {
        let head = "| rule | cause | evidence | repair |\n|---|---|---|---|";
        let rows: String = rules.iter().map(row).collect();
        writeln!(fresh, "## {topic}\n\n{head}\n{rows}").unwrap();
    }
    fresh += &page[page.find(END).unwrap()..];
    if std::env::var_os("CLRR_WRITE_DOCS").is_some() {
        std::fs::write(path, fresh).unwrap();
    } else {
        assert!(
            page == fresh,
            "docs/causes.md is stale. Run: CLRR_WRITE_DOCS=1 cargo test -p clrr-analysis --test rules"
        );
    }
}
