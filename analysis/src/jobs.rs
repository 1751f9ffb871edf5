//! A recorded build as a job that stands alone.

use clrr_format::api::{Arg, Function};
use clrr_format::{RecordedBuild, Result, Trace};
use clrr_source::{Build, Job, Steps};

/// What a build or a compile was given. `None` unless the trace has that, as source or as IL.
pub fn unit_of(trace: &Trace, build: &RecordedBuild) -> Result<Option<Build>> {
    let il = build.creation.map(|call| call.named(Arg::il));
    match il.filter(|it| it.content_length().is_some()) {
        None => trace.load_build(build),
        Some(il) => Ok(Some(Build {
            options: trace.content(build.call.named(Arg::options))?,
            il: Some(trace.content(il)?),
            ..Build::default()
        })),
    }
}

/// The job that repeats `build`, with the compiles that it takes if it is a link. `find` gives the
/// build that is a call, and `load` the unit of one that is no link.
///
/// `None` unless each has a unit, and those that a link takes had worked.
pub fn job_of<'a, 't: 'a>(
    trace: &Trace,
    build: &'a RecordedBuild<'t>,
    find: impl Fn(u64) -> Option<&'a RecordedBuild<'t>>,
    mut load: impl FnMut(&RecordedBuild<'t>) -> Result<Option<Build>>,
) -> Result<Option<Job>> {
    /// A link of links can name each program again and again.
    const MOST_UNITS: usize = 4096;
    let (mut units, mut pending) = (Vec::new(), vec![build]);
    while let Some(next) = pending.pop() {
        if next.call.function != Function::clLinkProgram {
            units.push(next);
        }
        for &number in next.inputs.iter().rev() {
            match find(number).filter(|it| it.compiled() && units.len() < MOST_UNITS) {
                Some(input) => pending.push(input),
                None => return Ok(None),
            }
        }
    }
    let units: Option<Vec<_>> = units.into_iter().map(&mut load).collect::<Result<_>>()?;
    let steps = match build.call.function {
        Function::clLinkProgram => Steps::Link(trace.content(build.call.named(Arg::options))?),
        Function::clCompileProgram => Steps::Compile,
        _ => Steps::Build,
    };
    Ok(units.filter(|units| !units.is_empty()).map(|units| Job {
        units,
        steps,
        kernel: None,
    }))
}
