//! Every form of a trace's summary says the same.

use std::path::{Path, PathBuf};

use clrr_analysis::Analysis;
use clrr_analysis::summary::{Remark, Summary};
use clrr_format::{Exit, Gap, Stop, Trace};
use clrr_report::render::{html, markdown};
use clrr_report::{export, summary};

use crate::forms::{assert_each_says, squeezed, text_of_html};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../traces")
        .join(name)
}

fn summary_of(path: &Path) -> Summary {
    let trace = Trace::open(path).unwrap();
    summary::for_others(&Analysis::of(&trace).unwrap(), path).unwrap()
}

/// Of a run in which all went well.
fn flawless() -> Summary {
    let mut summary = summary_of(&sample("decimal-comma.cltrace"));
    summary.failures.clear();
    summary.exit = Some(Exit::Code(0));
    summary
}

#[track_caller]
fn assert_headed(summary: &Summary, class: &str, heading: &str) {
    let document = summary::document(summary);
    assert_each_says(&document, heading);
    assert!(markdown::render(&document).starts_with(&format!("## Result: {heading}")));
    let page = html::render(&document).to_string();
    let (top, _) = page.split_once("</h1>").unwrap();
    assert!(
        top.contains(&format!("verdict {class}\"")) && top.contains(heading),
        "{top}"
    );
}

#[test]
fn each_form_of_each_sample_has_its_failure_its_cause_and_what_is_missing() {
    let mut failed = 0;
    for entry in sample("").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension() != Some("cltrace".as_ref()) {
            continue;
        }
        let summary = summary_of(&path);
        let mut facts = summary.missing();
        facts.push(summary.ending());
        if let Some(failure) = summary.main_failure() {
            facts.push(format!("call {}: {}", failure.call, failure.headline()));
            facts.extend(failure.causes.first().map(|it| it.claim.clone()));
            failed += 1;
        }
        let (trace, mut page) = (Trace::open(&path).unwrap(), Vec::new());
        export::html::write(&Analysis::of(&trace).unwrap(), &path, None, &mut page).unwrap();
        let page = squeezed(&text_of_html(&String::from_utf8(page).unwrap()));
        for fact in facts {
            assert_each_says(&summary::document(&summary), &fact);
            assert!(page.contains(&squeezed(&fact)), "{fact}");
        }
    }
    assert!(failed >= 5);
}

#[test]
fn a_truncated_trace_is_damaged_in_each_form_and_never_green() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, path) = (sample("nvidia-h100.cltrace"), folder.path().join("cut"));
    let bytes = std::fs::read(whole).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    let summary = summary_of(&path);
    assert!(summary.damage[0].contains("truncated"));
    assert_each_says(&summary::document(&summary), &summary.damage[0]);
    assert_headed(
        &summary,
        "notable",
        "The part of the run that the trace holds",
    );
}

#[test]
fn only_a_whole_run_that_ended_well_is_green() {
    assert_headed(&flawless(), "good", "Nothing failed.");
    let (mut crashed, mut stopped) = (flawless(), flawless());
    crashed.exit = Some(Exit::Signal(11));
    assert_headed(
        &crashed,
        "notable",
        "The application failed outside any OpenCL call.",
    );
    stopped.stopped = Some(Stop::DiskFull.to_string());
    assert_headed(
        &stopped,
        "notable",
        "The part of the run that the trace holds",
    );
    assert_each_says(
        &summary::document(&stopped),
        "the disk or the quota was full",
    );
}

#[test]
fn each_caveat_is_in_each_form_with_a_failure_and_without() {
    for mut summary in [flawless(), summary_of(&sample("decimal-comma.cltrace"))] {
        (summary.sealed, summary.cached_programs) = (false, 2);
        summary.gaps.push(Gap {
            after: 3,
            calls: Some(70),
            damaged: true,
        });
        summary.remarks.push(Remark {
            call: 6,
            text: "Two spaces in a row.".into(),
        });
        for words in [
            "Not sealed",
            "70 calls lost to damage, in 1 gap from call 3",
            "the source of 2 programs that the application had cached",
            "call 6: Two spaces in a row.",
        ] {
            assert_each_says(&summary::document(&summary), words);
        }
    }
}

#[test]
fn markdown_fits_github_and_keeps_its_last_parts_however_long_the_texts_are() {
    let mut summary = summary_of(&sample("decimal-comma.cltrace"));
    let long = "`<é> ".repeat(20_000);
    let build = summary.failures[0].build.as_mut().unwrap();
    (build.options, build.log) = (long.clone().into(), long.clone().into());
    (summary.omitted, summary.messages) = (vec![long.clone(); 9], vec![long.into()]);
    summary.damage.push("a chunk is torn".into());
    let report = markdown::render(&summary::document(&summary));
    assert!(report.len() <= markdown::LONGEST);
    for words in [
        "a chunk is torn",
        "clrr bisect decimal-comma.cltrace",
        "### Versions",
    ] {
        assert!(report.contains(words), "{words}");
    }
}
