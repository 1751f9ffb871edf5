use clrr_analysis::rules::FailedBuild;
use clrr_source::Header;

use crate::sample::*;

/// The compiler missed `a.h`, which the trace holds at `path`, if there is one.
fn missed(options: &str, path: Option<&str>) -> FailedBuild<'static> {
    let mut facts = error("#include ^\"a.h\"\n", options, "'a.h' file not found");
    let includes = &mut facts.job.units[0].includes;
    includes.working_directory = "/app".into();
    includes.headers.extend(path.map(|path| Header {
        path: path.into(),
        text: "\n".into(),
    }));
    includes
        .missing
        .extend(path.is_none().then(|| "a.h".into()));
    facts
}

#[test]
fn quoted_include() {
    let rule = Tested("quoted-include");
    let facts = missed("-I\"inc\" -w", Some("/app/inc/a.h"));
    rule.explains_and_fixes(&facts, "`a.h` was in `-I\"inc\"`", "-Iinc -w");
    let spaced = missed("-I\"inc\" -I\"my inc\"", Some("/app/my inc/a.h"));
    assert_eq!(rule.explains(&spaced, "without spaces").fixed_options, None);
    rule.gives_no_cause(&missed("-I\"inc\"", None));
    rule.is_silent(&missed("-Iinc", Some("/app/inc/a.h")));
}

#[test]
fn spaced_include() {
    let rule = Tested("spaced-include");
    let facts = missed("-I my inc -w", Some("/app/my inc/a.h"));
    rule.explains_and_fixes(&facts, "`inc` is taken", "-I \"my inc\" -w");
    assert_eq!(rule.options(&facts)[1], "-I\"my inc\" -w");
    rule.is_silent(&missed("-I inc -w", None));
}

#[test]
fn misplaced_header() {
    let rule = Tested("misplaced-header");
    let held = missed("-I cl -w", Some("/app/share/cl/a.h"));
    rule.explains_and_fixes(&held, "is in `/app/share/cl`", "-I share/cl -w");
    let (nearby, mut facts) = (["/opt/cl/a.h".into()], missed("-w", None));
    rule.is_silent(&facts);
    facts.look_alikes = &nearby;
    rule.explains_and_fixes(&facts, "If that is the header", "-w -I/opt/cl");
}

#[test]
fn missing_header() {
    let rule = Tested("missing-header");
    rule.explains(&missed("-Iinc", None), "The options name `inc`");
    rule.is_silent(&missed("-Iinc", Some("/app/other/a.h")));
}

#[test]
fn spaced_folder() {
    let rule = Tested("spaced-folder");
    let facts = missed("-I\"my inc\"", Some("/app/my inc/a.h"));
    assert_eq!(rule.options(&facts), ["-Imy_inc"]);
    let paths = rule.each(&facts, |it| {
        it.program.units[0].includes.headers[0].path.clone()
    });
    assert_eq!(paths, ["/app/my_inc/a.h"]);
    rule.is_silent(&missed("-I \"inc\"", Some("/app/inc/a.h")));
}

#[test]
fn detached_folder() {
    let rule = Tested("detached-folder");
    assert_eq!(rule.options(&missed("-I inc -w", None)), ["-Iinc -w"]);
    rule.is_silent(&missed("-Iinc -D A", None));
}
