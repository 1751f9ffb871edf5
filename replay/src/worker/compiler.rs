//! Builds that stand alone, on a loaded driver.

use std::time::Instant;

use bstr::BString;
use clrr_analysis::with_messages;
use clrr_format::api::{Function, Kind};
use clrr_source::{Ending, LaidOut};

use super::driver::{Cl, ClDevice, ClObject, address_of, c_string, take_messages};
use super::workplace::Workplace;
use crate::progress::DriverOutput;
use crate::{Built, Job, Result, Steps};

pub fn build(workplace: &Workplace, device: &ClDevice, job: &Job) -> Result<Built> {
    let context = device.own_context()?;
    let output = start_listening(workplace)?;
    let started = Instant::now();
    let compilation = Compilation::of(workplace, device, context, job)?;
    let mut status = compilation.program.err();
    if let (Ok(program), Some(name)) = (compilation.program, &job.kernel) {
        workplace.heartbeat.beat();
        let kernel = device.new_kernel(program, name);
        status = kernel.map(|it| device.release(Kind::Kernel, it)).err();
    }
    Ok(Built {
        ending: Ending::Status(status.unwrap_or(0)),
        log: with_messages(compilation.log.clone(), take_messages()),
        stderr: output.read()?,
        elapsed: started.elapsed(),
    })
}

/// Forgets what the driver has said so far.
pub fn start_listening(workplace: &Workplace) -> Result<DriverOutput> {
    take_messages();
    let output = DriverOutput::of(&workplace.scratch);
    output.clear()?;
    Ok(output)
}

/// The programs of one job, which are released with it.
pub struct Compilation<'a> {
    device: &'a ClDevice,
    context: ClObject,
    made: Vec<ClObject>,
    /// The finished program, or the status of the first call that failed.
    pub program: Cl<ClObject>,
    pub log: BString,
}

impl<'a> Compilation<'a> {
    pub fn of(
        workplace: &Workplace,
        device: &'a ClDevice,
        context: ClObject,
        job: &Job,
    ) -> Result<Self> {
        let mut compilation = Compilation {
            device,
            context,
            made: Vec::new(),
            program: Err(opencl_sys::CL_INVALID_VALUE),
            log: BString::default(),
        };
        let mut units = Vec::new();
        for unit in &job.units {
            let laid_out = workplace.lay_out(unit)?;
            workplace.heartbeat.beat();
            let program = match &unit.il {
                Some(il) => device.new_program_of_il(context, il)?,
                None => device.new_program(context, &laid_out.strings),
            };
            compilation.program =
                program.and_then(|it| compilation.compile(it, &laid_out, &job.steps));
            match compilation.program {
                Ok(program) => units.push(program.0 as usize),
                Err(_) => return Ok(compilation),
            }
        }
        if let Steps::Link(options) = &job.steps {
            workplace.guard.permit_options(options)?;
            workplace.heartbeat.beat();
            compilation.program = compilation.link(&mut units, options);
        }
        Ok(compilation)
    }

    /// A reference to the finished program that outlives this.
    pub fn keep(&self) -> Option<ClObject> {
        let retain = |&it: &ClObject| self.device.on(Function::clRetainProgram, it).is_ok();
        self.program.ok().filter(retain)
    }

    fn compile(&mut self, program: ClObject, unit: &LaidOut, steps: &Steps) -> Cl<ClObject> {
        self.made.push(program);
        let device = self.device;
        let (mut headers, mut names) = (Vec::new(), Vec::new());
        for header in &unit.embedded {
            let text = device.new_program(self.context, std::slice::from_ref(&header.text))?;
            self.made.push(text);
            headers.push(text.0 as usize);
            names.push(c_string(&header.path));
        }
        let mut names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let lists = [address_of(&mut headers[..]), address_of(&mut names[..])];
        let (function, embedded) = match (steps, headers.len() as u64) {
            (Steps::Build, _) => (Function::clBuildProgram, vec![]),
            (_, 0) => (Function::clCompileProgram, vec![0; 3]),
            (_, count) => (Function::clCompileProgram, vec![count, lists[0], lists[1]]),
        };
        let (mut devices, mut options) = ([device.id.0 as usize], c_string(&unit.options));
        let (devices, options) = (address_of(&mut devices), address_of(&mut options[..]));
        let words = [&[program.0, 1, devices, options], &embedded[..], &[0, 0]].concat();
        // SAFETY: each list has as many entries as its count says, and each text is a C string.
        let status = unsafe { device.call(function, &words) };
        self.log = unit.restore_paths(&device.log(program));
        status.map(|()| program)
    }

    fn link(&mut self, units: &mut [usize], options: &[u8]) -> Cl<ClObject> {
        let (mut devices, mut options) = ([self.device.id.0 as usize], c_string(options));
        let (devices, options) = (address_of(&mut devices), address_of(&mut options[..]));
        let (count, units) = (units.len() as u64, address_of(units));
        let words = [self.context.0, 1, devices, options, count, units, 0, 0];
        // SAFETY: each list has as many entries as its count says, and the options are a C string.
        let (program, status) = unsafe { self.device.try_create(Function::clLinkProgram, &words) };
        self.made.extend((program.0 != 0).then_some(program));
        self.log = self.device.log(program);
        status.map(|()| program)
    }
}

impl Drop for Compilation<'_> {
    fn drop(&mut self) {
        for &program in self.made.iter().rev() {
            self.device.release(Kind::Program, program);
        }
    }
}
