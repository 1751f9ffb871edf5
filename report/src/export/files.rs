//! Each distinct build as a folder that any OpenCL program can compile.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clrr_analysis::{Allowance, Analysis, JudgedBuild, folder_name};
use clrr_format::api::Arg;
use clrr_source::OPTIONS_FILE;
use rustc_hash::FxHashSet;

/// Returns a line for each folder. `note` hears of each build that is left out.
pub fn write(
    trace: &Analysis,
    only: Option<u64>,
    folder: &Path,
    note: impl Fn(String),
) -> Result<Vec<String>> {
    let builds = &trace.builds;
    ensure!(!builds.is_empty(), "the trace holds no build");
    let wanted = |call| {
        let build = builds.iter().find(|build| build.call.number == call);
        build
            .map(|build| build.identity())
            .with_context(|| format!("call {call} is no build; `clrr show` lists them"))
    };
    let wanted = only.map(wanted).transpose()?;
    let (mut lines, mut seen, mut allowance) =
        (Vec::new(), FxHashSet::default(), Allowance::of(trace));
    for build in builds {
        let identity = build.identity();
        if wanted.is_some_and(|wanted| wanted != identity) || !seen.insert(identity) {
            continue;
        }
        let name = folder_name(build.call.number);
        match write_build(trace, build, &folder.join(&name), &mut allowance) {
            Ok(what) => lines.push(format!("{name}  {what}, {}", build.status_text())),
            Err(error) if matches!(error.downcast_ref(), Some(clrr_format::Error::Damaged(_))) => {
                note(format!("{name} is left out: {error}"));
                fs::remove_dir_all(folder.join(&name))?;
            }
            Err(error) => return Err(error),
        }
    }
    ensure!(!lines.is_empty(), "every build in the trace is damaged");
    Ok(lines)
}

/// Returns what the build is made from.
fn write_build(
    trace: &Analysis,
    build: &JudgedBuild,
    folder: &Path,
    allowance: &mut Allowance,
) -> Result<&'static str> {
    fs::create_dir(folder)?;
    if let Some(unit) = clrr_analysis::unit_of(trace, build)? {
        allowance.take((unit.size() + unit.options.len()) as u64)?;
        unit.write_folder(folder)?;
        return Ok(unit.il.map_or("source", |_| "SPIR-V"));
    }
    let mut write = |name: &str, bytes: &[u8]| -> Result<()> {
        allowance.take(bytes.len() as u64)?;
        Ok(fs::write(folder.join(name), bytes)?)
    };
    write(
        OPTIONS_FILE,
        &trace.content(build.call.named(Arg::options))?,
    )?;
    let Some(creation) = build.creation else {
        return Ok(if build.inputs.is_empty() {
            "options only"
        } else {
            "options of a link"
        });
    };
    let binaries = trace.parts(creation.named(Arg::binaries))?;
    for (index, binary) in binaries.iter().flatten().enumerate() {
        write(&format!("binary-{index}"), binary)?;
    }
    Ok(if binaries.is_empty() {
        "options only"
    } else {
        "binary"
    })
}
