//! A worker whose back end is no driver, behind a real keeper.

use std::time::Duration;
use std::{env, fs, process};

use bstr::ByteSlice;
use clrr_format::Description;
use clrr_replay::report::{Conclusion, Verdict};
use clrr_replay::{Backend, Builder, Built, Driver, Error, Host, Job, Result, Target, Workplace};
use clrr_source::{Build, Ending, Header};
use opencl_sys::*;

use crate::recording::{Recording, described};

const MINUTE: Duration = Duration::from_secs(60);

/// Builds a source that says `ok`, on either of two devices. Its log is a header that it reads.
struct Spellchecker;

impl Backend for Spellchecker {
    fn devices(&self) -> Vec<(Description, Description)> {
        vec![described("first"), described("second")]
    }

    fn build(&self, workplace: &Workplace, device: usize, job: &Job) -> Result<Built> {
        let unit = workplace.lay_out(&job.units[0])?;
        let status = match unit.strings[0].as_bytes() {
            b"ok" => CL_SUCCESS,
            b"abort" => process::exit(3),
            b"broken" => return Err(Error::Driver("a library is missing".into())),
            b"closed" => return Err(Error::Confinement("a file is closed".into())),
            _ => CL_BUILD_PROGRAM_FAILURE,
        };
        let log = format!("{device} {}", fs::read_to_string("a.h").unwrap_or_default());
        Ok(Built::of(Ending::Status(status), log))
    }
}

/// A keeper and a worker are the running program started again, here before its test harness.
#[ctor::ctor(unsafe)]
fn serve_if_worker() {
    let served = match env::args().skip(1).collect::<Vec<_>>().join(" ").as_str() {
        "worker" => clrr_replay::keep(),
        "worker --in-driver" => clrr_replay::work_with(|driver| match driver {
            Driver::System => Ok(Box::new(Spellchecker)),
            Driver::File(_) => Err(Error::Driver(format!("{driver} is not here"))),
        }),
        _ => return,
    };
    process::exit(served.is_err().into());
}

fn targets() -> Vec<Target> {
    let mut surveys = Host::local().survey(&[Driver::System]).unwrap();
    surveys.remove(0).targets.unwrap()
}

fn build(builder: &mut Builder, source: &str) -> Result<Built> {
    builder.build(&Job::of(Build::of(source, "")), MINUTE)
}

#[test]
fn it_describes_its_devices_or_says_why_it_cannot() {
    let names: Vec<_> = targets().iter().map(|it| it.name().name).collect();
    assert_eq!(names, ["first", "second"]);
    let absent = Host::local().survey(&[Driver::File("absent".into())]);
    assert_eq!(
        absent.unwrap()[0].complaint().unwrap(),
        "absent is not here"
    );
}

#[test]
fn it_builds_on_the_chosen_device_with_the_headers_laid_out() {
    let mut builder = Builder::new(&targets()[1], &[]).unwrap();
    assert!(build(&mut builder, "ok").unwrap().is_success());

    let mut unit = Build::of("#include \"a.h\"", "");
    unit.includes.working_directory = "/app".into();
    unit.includes.headers = vec![Header {
        path: "/app/a.h".into(),
        text: "read".into(),
    }];
    let built = builder.build(&Job::of(unit), MINUTE).unwrap();
    assert_eq!(built.ending, Ending::Status(CL_BUILD_PROGRAM_FAILURE));
    assert_eq!(built.log, "1 read");
}

#[test]
fn its_death_is_a_result_and_it_is_started_again() {
    let mut builder = Builder::new(&targets()[0], &[]).unwrap();
    assert_eq!(
        build(&mut builder, "abort").unwrap().ending,
        Ending::Exit(3)
    );
    assert!(build(&mut builder, "ok").unwrap().is_success());
}

#[test]
fn an_error_keeps_its_kind_on_the_wire() {
    let mut builder = Builder::new(&targets()[0], &[]).unwrap();
    let broken = build(&mut builder, "broken");
    assert!(matches!(broken, Err(Error::Driver(why)) if why == "a library is missing"));
    let closed = build(&mut builder, "closed");
    assert!(matches!(closed, Err(Error::Confinement(why)) if why == "a file is closed"));
}

#[test]
fn a_replay_on_it_cannot_be_judged() {
    let recording = Recording::of(CL_SUCCESS, CL_SUCCESS);
    let report = recording.with_replay(|it| it.run(&targets()[..1]).unwrap());
    assert_eq!(report.conclusion, Conclusion::CannotBeJudged);
    let device = &report.devices[0];
    assert_eq!(device.builds[0].verdict, Verdict::CannotBeJudged);
    assert!(device.error.as_ref().unwrap().contains("only builds"));
}
