//! Devices, and what they and their platforms answer.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use clrr_format::api::{Answer, Query};
use clrr_format::{Description, Result};

use super::changes::Section;
use super::pairs::{key, pair_up};
use super::side::Side;
use crate::summary::Device;
use crate::values::Shown;

/// Parts of the names of queries whose answers say where or when, or repeat another's.
const NOISY: [&str; 7] = [
    "UUID",
    "LUID",
    "PCI",
    "TOPOLOGY",
    "TIMER_OFFSET",
    "NODE_MASK",
    "_WITH_VERSION",
];

struct Described<'a> {
    device: &'a Device,
    /// The device's own answers, then its platform's.
    answers: Vec<(&'static Query, Shown)>,
}

fn described<'a>(side: &'a Side) -> Result<Vec<Described<'a>>> {
    let processes = side
        .trace
        .processes()
        .iter()
        .zip(&side.trace.outline()?.processes);
    let describe = |device: &'a Device| {
        processes.clone().find_map(|(process, outline)| {
            let is_it = |other: &&Description| {
                Device {
                    used: device.used,
                    ..Device::of(outline, other)
                } == *device
            };
            let own = outline
                .devices()
                .chain(outline.local_device())
                .find(is_it)?;
            let replies = [own]
                .into_iter()
                .chain(outline.description(own.platform))
                .flat_map(|described| &described.replies);
            let answers = replies.filter_map(|reply| {
                Some((
                    Query::find(reply.query)?,
                    Shown::reply(reply, process.pointer_size),
                ))
            });
            Some(Described {
                device,
                answers: answers.filter(|(query, _)| is_telling(query)).collect(),
            })
        })
    };
    Ok(side.summary.devices.iter().filter_map(describe).collect())
}

fn is_telling(query: &Query) -> bool {
    !query.is_volatile()
        && !matches!(query.answer, Answer::Handles(_))
        && !NOISY.iter().any(|part| query.name.contains(part))
}

pub fn compare(sides: &[Side; 2]) -> Result<Vec<Section>> {
    let devices = [described(&sides[0])?, described(&sides[1])?];
    let are_alone = devices.iter().all(|devices| devices.len() == 1);
    let keys = |Described { device, .. }: &Described| {
        [
            key((device.used, device.label())),
            key(()).filter(|_| device.used || are_alone),
            key(device.label()),
            key(&device.name),
            key(&device.platform),
        ]
    };
    let (mut sections, mut unpaired) = (
        Vec::new(),
        Section::new("device", "Devices in only one of the traces"),
    );
    for pair in pair_up(devices, keys) {
        match &pair {
            [Some(a), Some(b)] => sections.push(compare_pair([a, b])),
            _ => unpaired.values(
                "device",
                pair.map(|side| side.map(|side| side.device.label())),
            ),
        }
    }
    sections.push(unpaired);
    Ok(sections)
}

fn compare_pair(pair @ [a, b]: [&Described; 2]) -> Section {
    let role = if a.device.used || b.device.used {
        "Device"
    } else {
        "Unused device"
    };
    let names = if a.device.name == b.device.name {
        a.device.name.clone()
    } else {
        format!("{} → {}", a.device.name, b.device.name)
    };
    let mut section = Section::new("device", format!("{role} {names}"));
    section.values(
        "used",
        pair.map(|side| Some(if side.device.used { "yes" } else { "no" })),
    );
    // A query that only one was asked belongs to an extension, and the lists of those are compared.
    let mut answers: Vec<_> = a
        .answers
        .iter()
        .filter_map(|(query, old)| {
            let (_, new) = b
                .answers
                .iter()
                .find(|(other, _)| other.value == query.value)?;
            Some((query.name, [old, new]))
        })
        .collect();
    answers.sort_by_key(|(name, answers)| rank(name, *answers));
    for (name, answers) in answers {
        match answers.map(|answer| members(name, answer)) {
            [Some(old), Some(new)] => {
                let only = |one: &BTreeSet<String>, other| {
                    one.difference(other)
                        .cloned()
                        .reduce(|all, member| all + " " + &member)
                };
                section.values(name, [only(&old, &new), only(&new, &old)]);
            }
            _ => section.values(name, answers.map(|answer| Some(answer.to_string()))),
        }
    }
    section
}

/// Those that most often explain a failure come first.
fn rank(query: &str, answers: [&Shown; 2]) -> usize {
    let is_error =
        |answer: &&Shown| matches!(answer, Shown::Name(name) if name.starts_with("CL_INVALID"));
    let ends = [
        "DEVICE_NAME",
        "DEVICE_VENDOR",
        "DRIVER_VERSION",
        "C_VERSION",
        "DEVICE_EXTENSIONS",
    ];
    match ends.iter().position(|end| query.ends_with(end)) {
        Some(position) => position,
        None if answers.iter().any(is_error) => ends.len(),
        None if query.contains("_MAX_") || query.ends_with("MEM_SIZE") => ends.len() + 1,
        None => ends.len() + 2,
    }
}

/// The members of an answer that is a set.
fn members(query: &str, answer: &Shown) -> Option<BTreeSet<String>> {
    match answer {
        Shown::Text(text) if query.ends_with("EXTENSIONS") => Some(
            text.to_str_lossy()
                .split_whitespace()
                .map(String::from)
                .collect(),
        ),
        Shown::List(items) if query.ends_with("FEATURES") => {
            Some(items.iter().map(Shown::to_string).collect())
        }
        _ => None,
    }
}
