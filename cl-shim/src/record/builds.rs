//! Making each build stand alone: its headers before it runs, and its log after.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Acquire};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use bstr::ByteSlice;
use clrr_format::api::{Arg, Class, Function, Kind};
use clrr_format::{Handle, Note, Value, lock, until_nul};
use clrr_source::options::Options;
use clrr_source::{Includes, find_look_alikes, scan_includes};
use opencl_sys::*;

use crate::alter;
use crate::call::callback::Callback;
use crate::call::{Outcome, RawCall, Route, embedded_headers, source_strings};
use crate::state::programs::{Scan, Source, Stamp};
use crate::state::{Recorder, Writer};

/// How many scans are remembered. Past that, they start again.
const REMEMBERED_SCANS: usize = 4096;

pub struct BuildCallback {
    pub application: Callback,
    pub route: Route,
    pub devices: Vec<u64>,
    pub is_link: bool,
    pub linked: OnceLock<Handle>,
    pub has_run: AtomicBool,
}

impl BuildCallback {
    /// A link's callback can get the new program before the link returns it.
    pub fn linked_program(&self, recorder: &Recorder, program: u64) -> Handle {
        *self
            .linked
            .get_or_init(|| recorder.handles.create(Kind::Program, program))
    }

    pub fn has_run(&self) -> bool {
        self.has_run.load(Acquire)
    }
}

fn stamp(path: &Path) -> Stamp {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()?))
}

/// Whether a change from now on would give the file another stamp. File systems round times.
fn is_settled(stamp: &Stamp) -> bool {
    stamp.is_none_or(|(_, modified)| {
        let since_1970 = modified
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let step = Duration::from_millis(if since_1970.subsec_nanos() == 0 {
            2000
        } else {
            20
        });
        modified.elapsed().is_ok_and(|age| age > step)
    })
}

/// The input attachment of a build: the headers that it could read.
pub fn includes(recorder: &Recorder, call: RawCall) -> Value {
    let (programs, program) = (&recorder.programs, call.named(Arg::program));
    let Some(strings) = programs.strings(program) else {
        return Value::Null;
    };
    let options = call.text(Arg::options);
    let embedded = embedded_headers(call, |header| programs.strings(header));
    let folder = env::current_dir().unwrap_or_default();

    let key = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default()
        .hash_one((&strings, options, &embedded, &folder));
    let known = lock(&programs.scans).get(&key).cloned();
    let scan = known
        .filter(|scan| {
            scan.stamps
                .iter()
                .all(|(path, before)| stamp(path) == *before)
        })
        .unwrap_or_else(|| {
            let scan = || scan_includes(&strings, options, &embedded, &folder);
            let mut includes = scan();
            // The process may have had no descriptor to read a header with.
            if !includes.limits.is_empty() {
                includes = clrr_format::with_own_descriptors(scan).unwrap_or(includes);
            }
            let is_whole = includes.limits.is_empty();
            let scan = Arc::new(stored_scan(recorder, includes, options, &folder));
            let mut scans = lock(&programs.scans);
            if scans.len() == REMEMBERED_SCANS {
                scans.clear();
            }
            if is_whole && scan.stamps.iter().all(|(_, stamp)| is_settled(stamp)) {
                scans.insert(key, scan.clone());
            } else {
                scans.remove(&key);
            }
            scan
        });
    if let Some(source) = lock(&programs.sources).get_mut(&program) {
        source.built = Some((options.into(), scan.clone()));
    }
    scan.attachment.clone()
}

fn stored_scan(recorder: &Recorder, includes: Includes, options: &[u8], folder: &Path) -> Scan {
    let headers = includes
        .headers
        .iter()
        .map(|header| header.path.to_path_lossy().into_owned());
    let mut watched: BTreeSet<PathBuf> = headers
        .flat_map(|path| [path.parent().map(PathBuf::from), Some(path)])
        .flatten()
        .collect();
    if !(includes.headers.is_empty() && includes.missing.is_empty()) {
        watched.extend(
            Options::parse(options)
                .include_folders()
                .map(|name| folder.join(name.to_path_lossy())),
        );
        watched.insert(folder.into());
    }
    Scan {
        attachment: recorder.stored(|output| output.store_includes(&includes)),
        stamps: watched
            .into_iter()
            .map(|path| (path.clone(), stamp(&path)))
            .collect(),
        includes: (!includes.missing.is_empty()).then_some(includes),
    }
}

#[inline(always)]
pub fn after(writer: &mut Writer, outcome: Outcome, callback: Option<&BuildCallback>) {
    let programs = &writer.recorder.programs;
    match outcome.call.function {
        function if function.class() == Class::Build => after_build(writer, outcome, callback),
        _ if outcome.status != 0 => {}
        Function::clCreateProgramWithSource => {
            let strings = source_strings(outcome.call).unwrap_or_default();
            let source = Source {
                strings,
                references: 1,
                built: None,
            };
            lock(&programs.sources).insert(outcome.result, source);
        }
        _ => {}
    }
}

/// Runs before the driver does, as another thread may get the address once it is released.
#[inline(always)]
pub fn count_reference(recorder: &Recorder, call: RawCall) {
    if matches!(
        call.function,
        Function::clRetainProgram | Function::clReleaseProgram
    ) {
        let mut sources = lock(&recorder.programs.sources);
        match sources.get_mut(&call.word(0)) {
            Some(source) if call.function == Function::clRetainProgram => source.references += 1,
            Some(source) if source.references > 1 => source.references -= 1,
            _ => _ = sources.remove(&call.word(0)),
        }
    }
}

fn after_build(writer: &mut Writer, outcome: Outcome, callback: Option<&BuildCallback>) {
    let call = outcome.call;
    let program = if call.function == Function::clLinkProgram {
        outcome.result
    } else {
        call.word(0)
    };
    // A callback notes the results itself, and may have released the program since.
    let is_left_to_callback =
        callback.is_some_and(|callback| outcome.status == 0 || callback.has_run());
    let was_refused =
        [CL_INVALID_PROGRAM, CL_INVALID_DEVICE, CL_INVALID_VALUE].contains(&outcome.status);
    if !is_left_to_callback && !was_refused {
        note_results(writer, call.route, program, &call.objects(Arg::devices));
    }
}

/// Fetches the status and the log for `devices`, or for all of the program's if there are none.
pub fn note_results(writer: &mut Writer, route: Route, program: u64, devices: &[u64]) {
    let (recorder, own) = (writer.recorder, alter::own(route));
    let handle = recorder.handles.get(program);
    if handle.kind() != Some(Kind::Program) {
        return;
    }
    if alter::is_copied_build(program) {
        writer.note(Note::CopiedBuild { program: handle });
    }
    let devices = match devices {
        [] => own.objects(Function::clGetProgramInfo, &[program], CL_PROGRAM_DEVICES),
        _ => devices.to_vec(),
    };
    let mut complaints = Vec::new();
    for device in devices {
        let subject = [program, device];
        let function = Function::clGetProgramBuildInfo;
        let status = own.number(function, &subject, CL_PROGRAM_BUILD_STATUS);
        let status = status.map_or(CL_BUILD_NONE, |status| status as i32);
        let log = own.ask(function, &subject, CL_PROGRAM_BUILD_LOG);
        let log = log.unwrap_or_default();
        if status != CL_BUILD_SUCCESS {
            complaints.extend_from_slice(&log);
        }
        writer.note(Note::Built {
            program: handle,
            device: recorder.handles.get(device),
            status,
            log: recorder.content(until_nul(&log)),
        });
    }
    writer.write_notes();
    let built = lock(&recorder.programs.sources)
        .get(&program)
        .and_then(|source| source.built.clone());
    if let Some((options, scan)) = built.filter(|_| !complaints.is_empty())
        && let Some(includes) = &scan.includes
    {
        let beside_executable: Vec<_> = env::current_exe()
            .iter()
            .filter_map(|path| path.parent())
            .map(PathBuf::from)
            .collect();
        let paths = find_look_alikes(includes, &options, &complaints, &beside_executable);
        if !paths.is_empty() {
            writer.note(Note::LookAlikes {
                program: handle,
                paths,
            });
        }
    }
}
