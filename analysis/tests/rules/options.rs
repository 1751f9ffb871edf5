use clrr_analysis::rules;
use clrr_format::api::Kind;
use clrr_source::fix::Clues;
use clrr_source::{Build, Built, Ending, Job};
use opencl_sys::CL_PLATFORM_NAME;

use crate::sample::*;

#[test]
fn white_space() {
    let rule = Tested("white-space");
    rule.explains_and_fixes(&refused("-DA  -w ", ""), "two spaces", "-DA -w");
    let run_on = error(
        "int a = ^B;",
        "-DA=1\t-DB=2",
        "use of undeclared identifier 'B'",
    );
    rule.explains_and_fixes(&run_on, "a tab", "-DA=1 -DB=2");
    rule.gives_no_cause(&unrelated("-DA  -w"));
    rule.is_silent(&refused("-DA=\"'a  b'\" -w", "Invalid build option: -w"));

    let found = |options| Vec::from_iter(rules::detect(&Build::of(KERNEL, options)));
    let remark = "the options have a newline, which some drivers refuse: `-DA↵-w`";
    assert_eq!(found("-DA\n-w"), [("white-space", remark.into())]);
    assert_eq!(found("-DA -w "), []);
}

#[test]
fn stray_word() {
    let rule = Tested("stray-word");
    let sum = refused("-DN=1 + 2 -w", "Invalid build option: +");
    rule.explains_and_fixes(&sum, "`-DN=1` has a space", "-DN=1+2 -w");
    let words = refused("-DT=unsigned int", "Invalid build option: int");
    rule.explains_and_fixes(&words, "`int` is taken", "-DT=\"unsigned int\"");
    let lone = refused("-w fast", "Invalid build option: fast");
    rule.explains_and_fixes(&lone, "`fast` in the options", "-w");
    let flag = refused("-DA=1 cl-mad-enable", "Invalid build option: cl-mad-enable");
    rule.explains_and_fixes(&flag, "is not an option", "-DA=1");
    let closed = refused("-DM=\"a b\" fast", "Invalid build option: fast");
    rule.explains_and_fixes(&closed, "is not an option", "-DM=\"a b\"");
    rule.is_silent(&refused("-I my dir", "Invalid build option: dir"));
}

#[test]
fn dangling_flag() {
    let rule = Tested("dangling-flag");
    rule.explains_and_fixes(&refused("-I -DA", ""), "`-I` has no argument", "-DA");
    rule.is_silent(&refused("-I . -DA", ""));
}

#[test]
fn quoted_spaces() {
    let rule = Tested("quoted-spaces");
    let sum = crashed(KERNEL, "-DP=\"(N + 1)\" -w");
    rule.explains_and_fixes(&sum, "inside quotes", "-DP=(N+1) -w");
    rule.is_silent(&crashed(KERNEL, "-DP=(N+1)"));
}

#[test]
fn spaces_that_keep_tokens_apart_are_never_closed_up() {
    let rule = Tested("quoted-spaces");
    for value in ["unsigned int", "a - -b", "a / *b", "' '", "a+ ++b"] {
        let facts = crashed(KERNEL, &format!("-DT=\"{value}\""));
        assert_eq!(rule.explains(&facts, value).fixed_options, None);
        assert_eq!(rule.options(&facts), NONE);
    }
    let both = crashed(KERNEL, "-DT=\"unsigned int\" -DN=\"1 + 2\"");
    assert_eq!(rule.explains(&both, "unsigned int").fixed_options, None);
}

#[test]
fn vendor_option() {
    let rule = Tested("vendor-option");
    let nvidia = described(Kind::Platform, &[(CL_PLATFORM_NAME, b"NVIDIA CUDA")]);
    let log = "error: unknown argument: '-cl-nv-verbose'";
    let mut facts = refused("-w -cl-nv-verbose", log);
    rule.explains_and_fixes(&facts, "NVIDIA's compiler", "-w");
    facts.platform = Some(&nvidia);
    rule.is_silent(&facts);
}

#[test]
fn unknown_option() {
    let rule = Tested("unknown-option");
    let facts = refused("-cl-fast-math -w", "Invalid build option: -cl-fast-math");
    rule.explains_and_fixes(&facts, "`-cl-fast-math`", "-w");
    assert_eq!(
        rule.each(&facts, |fix| fix.risks),
        [["floating-point results may differ"]]
    );
    rule.is_silent(&refused("-cl-fast", "Invalid build option: -cl-fast-math"));
}

#[test]
fn another_language_version_is_a_risk_if_the_source_asks_for_it() {
    let asks = "#if __OPENCL_C_VERSION__ >= 200\n#endif";
    for (source, risks) in [(asks, 1), (KERNEL, 0)] {
        let facts = logged(
            source,
            "-cl-std=CL2.0",
            "Invalid build option: -cl-std=CL2.0",
        );
        let removed = Tested("language-version").each(&facts, |fix| fix.risks.len());
        assert_eq!(removed, [risks]);
        let changed = Tested("dialect").each(&facts, |fix| fix.risks.len());
        assert_eq!(changed, [risks; 2]);
    }
}

#[test]
fn needed_option() {
    let rule = Tested("needed-option");
    let mut facts = crashed(KERNEL, "-DFAST=1 -DN=4 -g -w");
    assert_eq!(
        rule.options(&facts),
        ["-DFAST=1 -DN=4 -w", "-DFAST=1 -DN=4 -g"]
    );
    let clues = Clues {
        needed_options: &["-DFAST=1".into()],
        minimal: &facts.job.clone(),
    };
    facts.clues = Some(&clues);
    assert_eq!(
        rule.options(&facts),
        ["-DFAST=0 -DN=4 -g -w", "-DN=4 -g -w"]
    );
    rule.is_silent(&crashed(KERNEL, "-DN=4 -I."));
}

#[test]
fn macro_value() {
    let rule = Tested("macro-value");
    let source = "#define FILTER(name) float name(float x) { return x; }\n\
        FILTER(box) FILTER(gauss_wide) FILTER(gauss_narrow)\n\
        int gauss_taps(void) { return 3; }\n";
    let facts = crashed(source, "-DF=gauss_wide");
    assert_eq!(rule.options(&facts), ["-DF=gauss_narrow", "-DF=box"]);
    let modes = crashed(
        "#define SLOW 1\n#define FAST 2\n#define F(x) x\n",
        "-DM=FAST",
    );
    assert_eq!(rule.options(&modes), ["-DM=SLOW"]);
    let negative = error("int a[^N];", "-DN=-4 -DM=2", "array size is negative");
    assert_eq!(rule.options(&negative), ["-DM=2", "-DN=1 -DM=2"]);
    rule.is_silent(&unrelated("-DN=-4"));
}

#[test]
fn optimiser() {
    let rule = Tested("optimiser");
    assert_eq!(rule.options(&crashed(KERNEL, "-w")), ["-w -cl-opt-disable"]);
    rule.is_silent(&crashed(KERNEL, "-w -cl-opt-disable"));
}

#[test]
fn several_options() {
    let rule = Tested("several-options");
    let facts = crashed(KERNEL, "-g -DA -DN=4 -w");
    assert_eq!(rule.options(&facts), ["-DA -DN=4", "-DN=4"]);
    let (count, with) = rule.each(&facts, |fix| fix.parts.unwrap()).remove(1);
    assert_eq!(count, 3);
    assert_eq!(with(&[0, 1]).steps[0].action, "remove -g and -DA");
    rule.is_silent(&crashed(KERNEL, "-DN=4"));
}

#[test]
fn fixes_that_keep_the_meaning_come_first() {
    let job = Job::of(Build::of("long a = 1LL;", "-g  -DN=4"));
    let fixes = rules::repairs(&job, &Built::of(Ending::Signal(11), ""), None);
    let actions = fixes.iter().map(|fix| &fix.steps[0].action);
    let mut verbs = Vec::from_iter(actions.map(|action| action.split(' ').next().unwrap()));
    verbs.dedup();
    assert_eq!(verbs, ["put", "remove", "build", "use", "build", "remove"]);
}
