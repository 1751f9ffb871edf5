//! Builds that stand alone, in a context of the worker's own.

use std::cell::OnceCell;
use std::time::Instant;

use bstr::BString;
use clrr_analysis::with_messages;
use clrr_format::api::{Function, status_name};
use clrr_source::{Build, Ending, LaidOut};

use super::Worker;
use super::driver::{Cl, Object, address_of, c_string, take_messages};
use crate::progress::DriverOutput;
use crate::{Built, Error, Job, Result, Steps};

pub struct Compiler<'a> {
    worker: &'a Worker,
    context: OnceCell<Cl<Object>>,
}

/// The programs of one job, which are released with it.
pub struct Programs<'a> {
    worker: &'a Worker,
    made: Vec<Object>,
    /// The finished program, or the status of the first call that failed.
    pub program: Cl<Object>,
    pub log: BString,
}

impl Worker {
    /// Puts the build's headers on disk, and moves to its working directory.
    pub(super) fn lay_out(&self, build: &Build) -> Result<LaidOut> {
        self.guard.permit_build(build)?;
        let laid_out = build.lay_out(&self.scratch)?;
        std::env::set_current_dir(&laid_out.working_directory)?;
        Ok(laid_out)
    }

    /// Forgets what the driver has said so far.
    pub(super) fn start_listening(&self) -> Result<DriverOutput> {
        take_messages();
        let output = DriverOutput::of(&self.scratch);
        output.clear()?;
        Ok(output)
    }
}

impl<'a> Compiler<'a> {
    pub fn new(worker: &'a Worker) -> Self {
        Compiler {
            worker,
            context: OnceCell::new(),
        }
    }

    pub fn run(&self, job: &Job) -> Result<Built> {
        let device = &self.worker.device;
        self.context()?;
        let output = self.worker.start_listening()?;
        let started = Instant::now();
        let mut programs = self.make(job)?;
        let mut status = programs.program.err();
        if let (Ok(program), Some(name)) = (programs.program, &job.kernel) {
            self.worker.beacon.beat();
            let kernel = device.new_kernel(program, name);
            status = kernel.err();
            let _ = kernel.and_then(|kernel| device.on(Function::clReleaseKernel, kernel));
        }
        Ok(Built {
            ending: Ending::Status(status.unwrap_or(0)),
            log: with_messages(std::mem::take(&mut programs.log), take_messages()),
            stderr: output.read()?,
            elapsed: started.elapsed(),
        })
    }

    fn context(&self) -> Result<Object> {
        let context = self
            .context
            .get_or_init(|| self.worker.device.new_context());
        context.map_err(|status| {
            Error::Driver(format!(
                "the driver gives no context: {}",
                status_name(status)
            ))
        })
    }

    pub fn make(&self, job: &Job) -> Result<Programs<'a>> {
        self.make_in(self.context()?, job)
    }

    pub fn make_in(&self, context: Object, job: &Job) -> Result<Programs<'a>> {
        let mut programs = Programs {
            worker: self.worker,
            made: Vec::new(),
            program: Err(opencl_sys::CL_INVALID_VALUE),
            log: BString::default(),
        };
        let mut units = Vec::new();
        for unit in &job.units {
            let laid_out = self.worker.lay_out(unit)?;
            programs.program = programs.compile(context, &laid_out, &job.steps);
            match programs.program {
                Ok(program) => units.push(program.0 as usize),
                Err(_) => return Ok(programs),
            }
        }
        if let Steps::Link(options) = &job.steps {
            self.worker.guard.permit_options(options)?;
            programs.program = programs.link(context, &mut units, options);
        }
        Ok(programs)
    }
}

impl Programs<'_> {
    fn source(&mut self, context: Object, strings: &[BString]) -> Cl<Object> {
        let program = self.worker.device.new_program(context, strings)?;
        self.made.push(program);
        Ok(program)
    }

    fn compile(&mut self, context: Object, unit: &LaidOut, steps: &Steps) -> Cl<Object> {
        let device = &self.worker.device;
        let (mut headers, mut names) = (Vec::new(), Vec::new());
        for header in &unit.embedded {
            let text = std::slice::from_ref(&header.text);
            headers.push(self.source(context, text)?.0 as usize);
            names.push(c_string(&header.path));
        }
        let mut names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let program = self.source(context, &unit.strings)?;
        let (mut devices, mut options) = ([device.id.0 as usize], c_string(&unit.options));
        let mut words = vec![
            program.0,
            1,
            address_of(&mut devices),
            address_of(&mut options[..]),
        ];
        let function = match (steps, headers.len() as u64) {
            (Steps::Build, _) => Function::clBuildProgram,
            (_, count) => {
                let lists = [
                    count,
                    address_of(&mut headers[..]),
                    address_of(&mut names[..]),
                ];
                words.extend(if count == 0 { [0; 3] } else { lists });
                Function::clCompileProgram
            }
        };
        words.extend([0, 0]);
        self.worker.beacon.beat();
        // SAFETY: each list has as many entries as its count says, and each text is a C string.
        let status = unsafe { device.call(function, &words) };
        self.log = unit.restore_paths(&device.log(program));
        status.map(|()| program)
    }

    fn link(&mut self, context: Object, units: &mut [usize], options: &[u8]) -> Cl<Object> {
        let device = &self.worker.device;
        let (mut devices, mut options) = ([device.id.0 as usize], c_string(options));
        let (devices, options) = (address_of(&mut devices), address_of(&mut options[..]));
        let (count, units) = (units.len() as u64, address_of(units));
        self.worker.beacon.beat();
        let words = [context.0, 1, devices, options, count, units, 0, 0];
        // SAFETY: each list has as many entries as its count says, and the options are a C string.
        let (program, status) = unsafe { device.try_create(Function::clLinkProgram, &words) };
        self.made.extend((program.0 != 0).then_some(program));
        self.log = device.log(program);
        status.map(|()| program)
    }
}

impl Drop for Programs<'_> {
    fn drop(&mut self) {
        for &program in self.made.iter().rev() {
            let _ = self.worker.device.on(Function::clReleaseProgram, program);
        }
    }
}
