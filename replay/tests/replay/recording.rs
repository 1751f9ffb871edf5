//! Small traces, made from calls.

use std::path::PathBuf;

use clrr_analysis::Analysis;
use clrr_format::api::{Arg, Function, Kind};
use clrr_format::{
    Call, Composer, Description, Entry, Exit, Handle, Process, Reply, Run, Trace, Value,
};
use clrr_replay::{Edits, Replay};
use opencl_sys::*;
use tempfile::TempDir;

/// The numbers of the calls in [`Recording::of`].
pub const BUILD: u64 = 2;
pub const FINISH: u64 = 3;

pub struct Recording {
    _folder: TempDir,
    path: PathBuf,
    trace: Trace,
}

fn call(function: Function, status: i32, given: &[(Arg, Value)]) -> Call {
    let value = |arg| {
        given
            .iter()
            .find(|it| it.0 == arg)
            .map_or(Value::Null, |it| it.1.clone())
    };
    let params = function.params();
    let outputs = params.iter().filter(|param| param.role.has_output());
    Call {
        function,
        thread: 1,
        args: params.iter().map(|param| value(param.arg)).collect(),
        outputs: outputs.map(|_| Value::Null).collect(),
        status: Some(status),
        ..Call::default()
    }
}

impl Recording {
    /// An application that builds a program and then finishes a queue, with these statuses.
    /// It exits with 1 if either call failed.
    pub fn of(build_status: i32, finish_status: i32) -> Recording {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("made.cltrace");
        let mut composer = Composer::create(&path).unwrap();
        let process = Process {
            pointer_size: 8,
            ..Process::default()
        };
        let mut out = composer.process(&process).unwrap();

        let program = Value::Handle(Handle::new(Kind::Program, 1));
        let mut creation = call(Function::clCreateProgramWithSource, CL_SUCCESS, &[]);
        creation.outputs.push(program.clone());
        let mut build = call(
            Function::clBuildProgram,
            build_status,
            &[(Arg::program, program)],
        );
        // The files around the build, of which it has none.
        build.args.push(Value::Null);
        for call in [
            creation,
            build,
            call(Function::clFinish, finish_status, &[]),
        ] {
            out.add(Entry::Call(&call)).unwrap();
        }
        out.finish().unwrap();
        let exit = Exit::Code((build_status != 0 || finish_status != 0).into());
        composer
            .finish(Some(&Run {
                command: Vec::new(),
                exit,
            }))
            .unwrap();
        Recording {
            trace: Trace::open(&path).unwrap(),
            path,
            _folder: folder,
        }
    }

    pub fn with_replay<T>(&self, work: impl FnOnce(&Replay) -> T) -> T {
        work(&Replay {
            trace: &Analysis::of(&self.trace).unwrap(),
            path: &self.path,
            timeout: None,
            call: None,
            until: None,
            edits: Edits::default(),
            tolerance: None,
            always_steps: false,
            on_progress: &|_, _| {},
        })
    }
}

/// A platform and its device.
pub fn described(name: &str) -> (Description, Description) {
    let describe = |kind, platform, query| Description {
        handle: Handle::new(kind, 1),
        platform,
        replies: vec![Reply {
            query,
            answer: Ok(name.into()),
        }],
    };
    let platform = describe(Kind::Platform, Handle::NULL, CL_PLATFORM_NAME);
    let device = describe(Kind::Device, platform.handle, CL_DEVICE_NAME);
    (platform, device)
}
