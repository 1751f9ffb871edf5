use crate::rules::prelude::*;

rule! {
    "missing-newline": "A directive or a `//` comment swallows later source strings",
    explain: "Code is on its line",
    repair(Spelling): "End each string with a newline",
}

/// A macro is often put together from strings on purpose, but not from ones that begin so.
const LINE_STARTS: [&str; 6] = [
    "#define",
    "#if",
    "#include",
    "#pragma",
    "kernel ",
    "__kernel ",
];
const WITHOUT_CODE: [&str; 6] = ["pragma", "include", "if", "ifdef", "ifndef", "undef"];

/// Where each source string ends.
fn seams(build: &Build) -> Vec<usize> {
    let ends = build.strings.iter().scan(0, |end, string| {
        *end += string.len();
        Some(*end)
    });
    ends.collect()
}

fn within(seams: &[usize], range: Range<usize>) -> &[usize] {
    let later = &seams[seams.partition_point(|&seam| seam <= range.start)..];
    &later[..later.partition_point(|&seam| seam < range.end)]
}

/// Whether code that was meant for later lines is on the directive's own.
fn runs_on(line: &Directive, source: &[u8], seams: &[usize]) -> bool {
    if let Some(name) = line.defined_name() {
        let starts_a_line = |&seam: &usize| {
            let next = source[seam..line.range.end].trim_ascii_start();
            LINE_STARTS.iter().any(|start| next.starts_with_str(start))
        };
        let is_continued = source[line.range.clone()].contains(&b'\n');
        let seams = within(seams, name.start..line.range.end);
        return !is_continued && seams.iter().any(starts_a_line);
    }
    WITHOUT_CODE.iter().any(|name| line.is(name))
        && line.operands.iter().any(|it| it.is("{") || it.is("#"))
}

/// The first directive of the main source that swallows code, as far as it was meant to go.
pub fn swallowing_directive(build: &Build) -> Option<(usize, BString)> {
    let (source, seams) = (build.text(FileId::Main), seams(build));
    let Directive { range, .. } = directives(&source).find(|it| runs_on(it, &source, &seams))?;
    let end = *within(&seams, range.clone()).first().unwrap_or(&range.end);
    Some((range.start, source[range.start..end].into()))
}

fn swallowing_comment(build: &Build) -> Option<(usize, BString)> {
    let (source, seams) = (build.text(FileId::Main), seams(build));
    let mut comments = lex::tokens(&source).filter(|token| token.raw.starts_with(b"//"));
    comments.find_map(|comment| {
        let seam = *within(&seams, comment.range()).first()?;
        source[seam..comment.end()].find_byteset(";{}")?;
        Some((comment.start, source[comment.start..seam].into()))
    })
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let build = Some(facts.build()).filter(|_| !facts.refused_options())?;
    let (offset, line) = swallowing_directive(build).or_else(|| swallowing_comment(build))?;
    let (line, place) = (cite(line), facts.place(FileId::Main, offset));
    let unended = build.strings.iter().filter(|it| !it.ends_with(b"\n"));
    let evidence = match (unended.count(), build.strings.len()) {
        (_, 1) => format!("Code follows it on the same line, at {place}."),
        (unended, all) => format!(
            "It is at {place}. OpenCL joins source strings as they are, and {unended} of these {all} have no newline at the end."
        ),
    };
    explanation!(
        "{line} has no newline after it, so it swallows the code that follows.",
        "{evidence}",
        "End each line of the source with \\n.",
    )
}

/// Whether a token of code begins in one string and ends in the next.
fn share_a_token(string: &[u8], next: &[u8]) -> bool {
    let last = string.lines().next_back().unwrap_or_default();
    let joined = [last, next.lines().next().unwrap_or_default()].concat();
    let spans_seam = |token: Token| token.start < last.len() && last.len() < token.end();
    !last.trim_ascii_start().starts_with(b"#") && lex::significant(&joined).any(spans_seam)
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let [whole, split] = [false, true].map(|splits_tokens| {
        let mut program = facts.job.clone();
        for strings in program.units.iter_mut().map(|unit| &mut unit.strings) {
            for next in 1..strings.len() {
                let string = &strings[next - 1];
                if !string.ends_with(b"\n") && (splits_tokens || !share_a_token(string, &strings[next])) {
                    strings[next - 1].push(b'\n');
                }
            }
        }
        let cause = "source strings with no newlines, so that a directive or a comment swallows those after it";
        Fix::new(cause, "end each source string with a newline", program)
    });
    let risk = "a word or number that was made of two strings becomes two";
    let split = (split.program != whole.program).then(|| split.risking(risk).guessed());
    Some([whole].into_iter().chain(split).collect())
}
