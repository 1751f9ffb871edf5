//! Describing, from another process, the devices that a recorded application did not open.

use std::ffi::OsString;
use std::io::{self, BufReader, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use bstr::{BString, ByteSlice};
use clrr_format::api::Kind;
use clrr_format::{Description, Handle, Note, ProcessOutline, Surroundings};
use serde::{Deserialize, Serialize};

use crate::{launch, protocol};

/// For one process of the census, and for them all.
const PATIENCE: Duration = Duration::from_secs(10);
const WHOLE_PATIENCE: Duration = Duration::from_secs(30);

/// A platform as the application saw it, and how many with the same names came before it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sought {
    pub platform: Description,
    pub namesakes_before: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Inquiry {
    pub loader: Option<BString>,
    pub platforms: Vec<Sought>,
}

/// The platform and its devices, whose own handles are yet to be chosen. `None` if it is not there.
pub(crate) type Sighting = Option<(Description, Vec<Description>)>;

/// How a process found its drivers. Only a process that this one started may be trusted to say.
#[derive(Clone, PartialEq)]
pub struct DriverSetting {
    pub surroundings: Surroundings,
    pub environment: Vec<(BString, BString)>,
}

/// Remembers what it has found, as the processes of a run mostly see the same.
pub struct Census {
    started: Instant,
    known: Vec<(DriverSetting, Vec<Sought>, Vec<Sighting>)>,
}

impl Census {
    pub fn begin() -> Census {
        Census {
            started: Instant::now(),
            known: Vec::new(),
        }
    }

    /// Notes that describe what `outline` has only in part.
    /// A driver that crashes or hangs costs only its own platform.
    pub fn complete(&mut self, outline: &ProcessOutline, setting: &DriverSetting) -> Vec<Note> {
        let wanted = |platform: &Description| {
            let before = outline
                .platforms()
                .take_while(|it| it.handle != platform.handle);
            Sought {
                namesakes_before: before.filter(|it| it.is_named_like(platform)).count(),
                platform: platform.clone(),
            }
        };
        let wanted: Vec<_> = outline.partly_described().map(wanted).collect();
        let is_same = |(other, asked, _): &(_, _, _)| other == setting && *asked == wanted;
        let position = self.known.iter().position(is_same).unwrap_or_else(|| {
            let found = self.find_all(setting, &wanted);
            self.known.push((setting.clone(), wanted.clone(), found));
            self.known.len() - 1
        });
        notes(outline, &self.known[position].2)
    }

    fn find_all(&self, setting: &DriverSetting, wanted: &[Sought]) -> Vec<Sighting> {
        let mut found = Vec::new();
        while found.len() < wanted.len() && self.started.elapsed() < WHOLE_PATIENCE {
            match ask_a_process(setting, &wanted[found.len()..]) {
                Ok(answers) if !answers.is_empty() => found.extend(answers),
                // Only the first is blamed, as a later one may have suffered from those before it.
                _ => found.push(None),
            }
        }
        found
    }
}

/// Drivers print to standard output, so the request and the answers share a file in place of input.
fn ask_a_process(setting: &DriverSetting, platforms: &[Sought]) -> io::Result<Vec<Sighting>> {
    let mut file = tempfile::tempfile()?;
    let request = Inquiry {
        loader: setting.surroundings.loader.clone(),
        platforms: platforms.into(),
    };
    protocol::send(&mut file, &request)?;
    let answers_start = file.stream_position()?;
    file.rewind()?;

    let mut command = Command::new(env::current_exe()?);
    launch::separate(command.args(["worker", "--census"]));
    let text = |text: &BString| OsString::from(text.to_os_str_lossy());
    for (name, _) in clrr_format::settings::steering_variables() {
        command.env_remove(text(&name));
    }
    let library_path = setting.surroundings.library_path.iter();
    let mut process = command
        .env_remove(clrr_format::settings::TRACE)
        .envs(
            setting
                .environment
                .iter()
                .map(|(name, value)| (text(name), text(value))),
        )
        .envs(library_path.map(|path| ("LD_LIBRARY_PATH", text(path))))
        .stdin(file.try_clone()?)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let started = Instant::now();
    while process.try_wait()?.is_none() && started.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(1));
    }
    // One that is stuck in a GPU's kernel driver may never end, so it is not waited for.
    let _ = process.kill();

    file.seek(io::SeekFrom::Start(answers_start))?;
    let mut answers = BufReader::new(file);
    Ok(std::iter::from_fn(|| protocol::receive(&mut answers).ok()).collect())
}

/// Every platform is named, so that all keep their order.
fn notes(outline: &ProcessOutline, found: &[Sighting]) -> Vec<Note> {
    let mut last_serial = outline
        .devices()
        .map(|it| it.handle.serial())
        .max()
        .unwrap_or(0);
    let mut notes = Vec::new();
    for platform in outline.platforms() {
        let mut unmatched: Vec<_> = outline.devices().collect();
        unmatched.retain(|it| it.platform == platform.handle && !it.is_sub_device());
        let found = found
            .iter()
            .flatten()
            .find(|it| it.0.handle == platform.handle);
        let mut describe = |device: &Description| {
            let known = unmatched.iter().position(|it| it.is_named_like(device));
            let handle = known
                .map(|at| unmatched.remove(at).handle)
                .unwrap_or_else(|| {
                    last_serial += 1;
                    Handle::new(Kind::Device, last_serial)
                });
            Note::Described(Description {
                handle,
                ..device.clone()
            })
        };
        let devices: Vec<_> = found
            .iter()
            .flat_map(|it| &it.1)
            .map(&mut describe)
            .collect();
        // A device that the application had and the census lacks shows that they saw different things.
        match found.filter(|_| unmatched.is_empty()) {
            Some((platform, _)) => {
                notes.push(Note::Described(platform.clone()));
                notes.extend(devices);
            }
            None => notes.push(Note::PartlyDescribed(Description {
                replies: Vec::new(),
                ..*platform
            })),
        }
    }
    if notes
        .iter()
        .all(|it| matches!(it, Note::PartlyDescribed(_)))
    {
        notes.clear();
    }
    notes
}
