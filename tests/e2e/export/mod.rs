//! `clrr export`.

mod c;
mod files;
mod perfetto;
mod reports;

use crate::support::*;

/// What could end a string, a comment, a script or a block of code, or start a tag or a mention.
const HOSTILE: &str = "</script><img/src=x/onerror=document.title='taken'>```*/??/@all|\\x1b";

/// Records a failing build with [`HOSTILE`] in its source, its options and its log.
fn record_hostile(dir: &Scratch) {
    dir.write(
        "kernel.cl",
        format!("#error {HOSTILE} \u{1b}[2J\n// <!--\n"),
    );
    dir.write(
        "options",
        format!("-DTEXT=\"{HOSTILE}\" -DQUOTE=\\\");exit(7);//"),
    );
    clbuild(dir.root())
        .recorded("t.cltrace")
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
}
