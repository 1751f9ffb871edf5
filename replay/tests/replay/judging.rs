//! Findings in, verdicts and a conclusion out.

use clrr_format::api::Function;
use clrr_replay::judge::{AskedBuilds, DeviceJudge};
use clrr_replay::plan::{Death, Finding, PassEnd, Played, Status, Tally};
use clrr_replay::report::{Conclusion, DeviceReport, Fate, ReadBacks, Verdict};
use clrr_replay::{Built, Driver, Host, Target};
use clrr_source::Ending;
use opencl_sys::*;

use crate::recording::{BUILD, FINISH, Recording, described};

const FAILURE: i32 = CL_BUILD_PROGRAM_FAILURE;
const NEVER_BLIND: u64 = u64::MAX;

fn judge(recording: &Recording, feed: impl FnOnce(&mut DeviceJudge)) -> DeviceReport {
    let (platform, device) = described("here");
    let target = Target {
        host: Host::local(),
        driver: Driver::System,
        position: 0,
        platform,
        device,
        libraries: Vec::new(),
    };
    recording.with_replay(|replay| {
        let builds = AskedBuilds::of(replay).unwrap();
        let mut judge = DeviceJudge::new(replay, &builds, &target);
        feed(&mut judge);
        judge.conclude(None)
    })
}

fn judge_pass(recording: &Recording, pass: Played, blind_from: u64) -> DeviceReport {
    judge(recording, |it| {
        _ = it.take_first_pass(pass, blind_from).unwrap()
    })
}

fn pass(findings: impl Into<Vec<Finding>>, end: PassEnd) -> Played {
    Played {
        process: 0,
        findings: findings.into(),
        end,
    }
}

fn finished(findings: impl Into<Vec<Finding>>) -> Played {
    pass(findings, PassEnd::Finished(Tally::default()))
}

fn died(call: u64, ending: Ending) -> PassEnd {
    PassEnd::Died(Death {
        ending,
        call,
        stderr: "".into(),
    })
}

fn built(status: i32, log: &str) -> Finding {
    Finding::Built {
        call: BUILD,
        built: Built::of(Ending::Status(status), log),
    }
}

fn finish(recorded: i32, here: i32) -> Finding {
    Finding::Status(Status {
        call: FINISH,
        function: Function::clFinish,
        query: None,
        device: None,
        recorded: Some(recorded),
        here: Some(here),
        reason: None,
    })
}

#[test]
fn a_build_is_judged_by_how_it_ended_there_and_here() {
    use Conclusion::{Fails, NothingFails};
    for (recorded, here, verdict, conclusion) in [
        (CL_SUCCESS, CL_SUCCESS, Verdict::SameSuccess, NothingFails),
        (CL_SUCCESS, FAILURE, Verdict::NewFailure, Fails),
        (FAILURE, CL_SUCCESS, Verdict::PassesHere, NothingFails),
        (FAILURE, FAILURE, Verdict::Reproduced, Fails),
        (
            FAILURE,
            CL_INVALID_BUILD_OPTIONS,
            Verdict::FailsDifferently,
            Fails,
        ),
    ] {
        let recording = Recording::of(recorded, CL_SUCCESS);
        let report = judge_pass(&recording, finished([built(here, "")]), NEVER_BLIND);
        assert_eq!(report.builds[0].verdict, verdict);
        assert_eq!(report.conclusion, conclusion, "{verdict}");
    }
}

#[test]
fn a_build_that_no_pass_reaches_is_no_pass() {
    let report = judge(&Recording::of(CL_SUCCESS, CL_SUCCESS), |judge| {
        judge.take_first_pass(finished([]), NEVER_BLIND).unwrap();
        judge.take_builds_pass(finished([])).unwrap();
    });
    assert_eq!(report.builds[0].verdict, Verdict::CannotBeJudged);
    assert_eq!(report.conclusion, Conclusion::CannotBeJudged);
}

#[test]
fn a_failure_that_confinement_may_have_caused_blames_no_driver() {
    let denied = finished([built(FAILURE, "cannot open /opt/lib: Permission denied")]);
    let report = judge_pass(&Recording::of(CL_SUCCESS, CL_SUCCESS), denied, NEVER_BLIND);
    assert_eq!(report.conclusion, Conclusion::CannotBeJudged);
    let reason = report.builds[0].reason.as_ref().unwrap();
    assert!(reason.contains("--trust"), "{reason}");
}

#[test]
fn a_death_is_charged_to_the_call_in_flight() {
    let recording = Recording::of(CL_SUCCESS, CL_SUCCESS);
    let report = judge_pass(
        &recording,
        pass([], died(BUILD, Ending::Signal(11))),
        NEVER_BLIND,
    );
    assert_eq!(
        report.builds[0].here.as_ref().unwrap().status,
        Fate::Crashed
    );
    assert_eq!(
        (report.conclusion, report.issued),
        (Conclusion::Fails, None)
    );

    let hung = pass([built(CL_SUCCESS, "")], died(FINISH, Ending::Hang));
    let report = judge_pass(&recording, hung, NEVER_BLIND);
    assert_eq!(report.builds[0].verdict, Verdict::SameSuccess);
    let call = &report.calls[0];
    assert_eq!((call.call, call.verdict), (FINISH, Verdict::NewFailure));
    assert_eq!(call.here.as_ref().unwrap().status, Fate::Hung);
}

#[test]
fn a_call_that_returns_just_before_the_worker_dies_has_one_verdict() {
    let recording = Recording::of(CL_SUCCESS, CL_INVALID_VALUE);
    let findings = [built(CL_SUCCESS, ""), finish(CL_INVALID_VALUE, CL_SUCCESS)];
    let played = pass(findings, died(FINISH, Ending::Signal(6)));
    let report = judge_pass(&recording, played, NEVER_BLIND);
    let verdicts: Vec<_> = report.calls.iter().map(|it| it.verdict).collect();
    assert_eq!(verdicts, [Verdict::FailsDifferently]);
}

#[test]
fn what_a_kernel_may_have_caused_passes_only_on_the_recorded_data() {
    let recording = Recording::of(CL_SUCCESS, CL_OUT_OF_RESOURCES);
    let passes = || {
        finished([
            built(CL_SUCCESS, ""),
            finish(CL_OUT_OF_RESOURCES, CL_SUCCESS),
        ])
    };
    let with_data = judge_pass(&recording, passes(), NEVER_BLIND);
    assert_eq!(with_data.calls[0].verdict, Verdict::PassesHere);
    assert_eq!(with_data.conclusion, Conclusion::NothingFails);
    let blind = judge_pass(&recording, passes(), BUILD);
    assert_eq!(blind.calls[0].verdict, Verdict::CannotBeJudged);
    assert_eq!(blind.conclusion, Conclusion::CannotBeJudged);
}

#[test]
fn each_of_two_suspect_read_backs_must_be_accounted_for() {
    for (noisy, different, conclusion) in [
        (2, 0, Conclusion::NothingFails),
        (1, 1, Conclusion::Fails),
        (1, 0, Conclusion::CannotBeJudged),
    ] {
        let read_backs = ReadBacks {
            noisy,
            different,
            ..ReadBacks::default()
        };
        let tally = Tally {
            read_backs,
            ..Tally::default()
        };
        let report = judge(&Recording::of(CL_SUCCESS, CL_SUCCESS), |judge| {
            let first = finished([built(CL_SUCCESS, "")]);
            judge.take_first_pass(first, NEVER_BLIND).unwrap();
            judge.take_second_pass(pass([], PassEnd::Finished(tally)), 2);
        });
        assert_eq!(report.conclusion, conclusion);
        assert_eq!(report.read_backs.total(), 2);
    }
}
