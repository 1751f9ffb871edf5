use opencl_sys::CL_INVALID_KERNEL_NAME;

use crate::sample::*;

#[test]
fn missing_newline() {
    let rule = Tested("missing-newline");
    let of = |strings: [&str; 2]| {
        let mut facts = logged("", "", "");
        facts.job.units[0].strings = strings.map(Into::into).into();
        facts
    };
    for line in ["#define N 4", "// a kernel", "#pragma unroll"] {
        let facts = of([line, KERNEL]);
        rule.explains(&facts, &format!("`{line}` has no newline"));
        assert_eq!(rule.sources(&facts), [format!("{line}\n{KERNEL}")]);
    }
    let mut facts = of(["// head", "int a = 12"]);
    facts.job.units[0].strings.push("34;".into());
    assert_eq!(rule.sources(&facts)[0], "// head\nint a = 1234;");
    assert_eq!(rule.each(&facts, |fix| fix.risks.len()), [0, 1]);
    rule.gives_no_cause(&of(["#define N ", "4\n"]));
    rule.is_silent(&of(["#define N 4\n", KERNEL]));
}

#[test]
fn byte_order_mark() {
    let rule = Tested("byte-order-mark");
    let message = "unexpected character <U+FEFF>";
    let facts = error("int a;\n^\u{FEFF}int b = −1; // é", "", message);
    rule.explains(&facts, "byte order mark");
    assert_eq!(rule.sources(&facts), ["int a;\nint b = -1; // é"]);
    rule.is_silent(&error("\u{FEFF}int a = ^;", "", "expected expression"));
}

#[test]
fn decimal_comma() {
    let rule = Tested("decimal-comma");
    let message = "invalid digit 'f' in decimal constant";
    let facts = error("float a = ^R;", "-DR=0,25f -DSIZES=1,2", message);
    rule.explains_and_fixes(&facts, "to get `0.25f`", "-DR=0.25f -DSIZES=1,2");
    assert_eq!(rule.each(&facts, |fix| fix.risks.len()), [0, 1]);
    let both = error(
        "float a = ^R; int d[] = {D};",
        "-DR=0,25f -DD=16,8",
        message,
    );
    rule.explains_and_fixes(&both, "to get `0.25f`", "-DR=0.25f -DD=16,8");
    let bare = error("a = f(^R);", "-DR=0,25 -DD=16,8", "too many arguments");
    rule.explains_and_fixes(&bare, "to get `0.25`", "-DR=0.25 -DD=16,8");
    let defined = error("#define R 0,25f\nfloat a = ^R;", "-DSIZES=1,2", message);
    let cause = rule.explains(&defined, "the macro `R` at kernel.cl:1");
    assert_eq!(cause.fixed_options, None);
    rule.is_silent(&error("float a = ^R;", "-DR=25f -DSIZES=1,2,3", message));
}

#[test]
fn missing_semicolon() {
    let rule = Tested("missing-semicolon");
    let facts = error(
        "int a = 1^\nint b;",
        "",
        "expected ';' after top level declarator",
    );
    assert_eq!(rule.sources(&facts), ["int a = 1;\nint b;"]);
    for (source, risks) in [
        ("a = 1^ }", 0),
        ("a = 1^ return;", 0),
        ("a = 1^ real b;", 0),
        ("a = 1^\nb += 2;", 0),
        ("a = 1^\nf(b);", 0),
        ("a = 1^ b;", 1),
        ("a = 1^ sin(b);", 1),
        ("a = 1^\nb * 2;", 1),
    ] {
        let facts = error(source, "", "expected ';' after expression");
        assert_eq!(
            rule.each(&facts, |fix| fix.risks.len()),
            [risks],
            "{source}"
        );
    }
    rule.is_silent(&error("int a = (1^;", "", "expected ')'"));
}

#[test]
fn undefined_macro() {
    let rule = Tested("undefined-macro");
    let uses = |before: &str, name: &str| {
        let message = format!("use of undeclared identifier '{name}'");
        error(&format!("{before}int a = ^{name};"), "", &message)
    };
    rule.explains(&uses("", "WIDTH"), "Pass -DWIDTH=");
    rule.is_silent(&uses("", "width"));
    rule.is_silent(&uses("", "M_PI"));
    rule.is_silent(&uses("#if 0\n#define WIDTH 4\n#endif\n", "WIDTH"));
}

#[test]
fn absent_kernel() {
    let rule = Tested("absent-kernel");
    let mut facts = logged("\nvoid blur() {}", "", "");
    facts.job.kernel = Some("blur".into());
    rule.is_silent(&facts);
    facts.status = Some(CL_INVALID_KERNEL_NAME);
    rule.explains(&facts, "the name is at kernel.cl:2");
    facts.job.kernel = Some("blurr".into());
    rule.explains(&facts, "nowhere in its code");
}
