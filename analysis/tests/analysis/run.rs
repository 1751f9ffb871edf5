//! Traces that are written call by call.

use clrr_format::api::{Arg, Function, Kind, Returns};
use clrr_format::{Call, Composer, Entry, Exit, Handle, Note, Noted, Process, Trace, Value};
use opencl_sys::*;

#[derive(Default)]
pub struct Run {
    calls: Vec<(Call, Option<Note>)>,
}

pub fn text(text: &str) -> Value {
    Value::Bytes(text.as_bytes().into())
}

impl Run {
    /// Adds a call, and returns the object that it makes. The first value is its first argument.
    pub fn call(
        &mut self,
        function: Function,
        subject: Handle,
        named: &[(Arg, Value)],
        status: Option<i32>,
    ) -> Handle {
        let params = function.params();
        let outputs = params.iter().filter(|it| it.role.has_output()).count()
            + usize::from(function.has_result())
            + usize::from(function.has_output_attachment());
        let mut call = Call {
            thread: 1,
            function,
            args: vec![Value::Null; params.len() + usize::from(function.has_input_attachment())],
            outputs: vec![Value::Null; outputs],
            status,
            ..Call::default()
        };
        call.args[0] = Value::Handle(subject);
        named
            .iter()
            .for_each(|(name, value)| call.set(*name, value.clone()));
        if let (Returns::New(kind), Some(CL_SUCCESS)) = (function.returns(), status) {
            let place = outputs - 1 - usize::from(function.has_output_attachment());
            call.outputs[place] = Value::Handle(Handle::new(kind, self.calls.len() as u64 + 1));
        }
        let made = call.result().handle();
        self.calls.push((call, None));
        made
    }

    pub fn ok(&mut self, function: Function, subject: Handle, named: &[(Arg, Value)]) -> Handle {
        self.call(function, subject, named, Some(CL_SUCCESS))
    }

    /// Makes a program and builds it. With a log, that fails.
    pub fn build(&mut self, source: &str, options: &str, log: &str) -> Handle {
        let strings = [(Arg::strings, text(source))];
        let program = self.ok(Function::clCreateProgramWithSource, Handle::NULL, &strings);
        self.build_program(program, options, log);
        program
    }

    pub fn build_program(&mut self, program: Handle, options: &str, log: &str) {
        let (status, result) = match log {
            "" => (CL_SUCCESS, CL_BUILD_SUCCESS),
            _ => (CL_BUILD_PROGRAM_FAILURE, CL_BUILD_ERROR),
        };
        self.call(
            Function::clBuildProgram,
            program,
            &[(Arg::options, text(options))],
            Some(status),
        );
        self.calls.last_mut().unwrap().1 = Some(Note::Built {
            program,
            device: Handle::new(Kind::Device, 1),
            status: result,
            log: text(log),
        });
    }

    pub fn kernel(&mut self, program: Handle, name: &str, status: i32) -> Handle {
        self.call(
            Function::clCreateKernel,
            program,
            &[(Arg::kernel_name, text(name))],
            Some(status),
        )
    }

    pub fn ends(&self, exit: Option<Exit>) -> Trace {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace");
        let mut composer = Composer::create(&path).unwrap();
        let mut process = composer.process(&Process::default()).unwrap();
        for (call, note) in self.calls.iter().cloned() {
            process.add(Entry::Call(&call)).unwrap();
            if let Some(note) = note {
                let noted = Noted {
                    after: 0,
                    thread: 1,
                    time: 0,
                    note,
                };
                process.add(Entry::Note(&noted)).unwrap();
            }
        }
        process.finish().unwrap();
        let run = exit.map(|exit| clrr_format::Run {
            command: Vec::new(),
            exit,
        });
        composer.finish(run.as_ref()).unwrap();
        Trace::open(&path).unwrap()
    }
}
