//! The answers of the devices, side by side.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use clrr_analysis::quote::one_line;
use clrr_analysis::summary::{Device, Summary};
use clrr_analysis::values::{Shown, enum_text};
use clrr_analysis::words::shorten;
use clrr_format::api::{Answer, Query};
use clrr_format::{Description, Outline, Process};
use opencl_sys::{CL_DEVICE_EXTENSIONS, CL_DEVICE_TYPE};

const COLUMNS: usize = 16;
const ROWS: usize = 1000;
const LONGEST_ANSWER: usize = 600;

pub struct DeviceTable {
    pub columns: Vec<Device>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    pub cells: Vec<Cell>,
    pub differs: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Cell {
    pub text: String,
    pub is_error: bool,
    /// Whether it differs from the first device's answer.
    pub differs: bool,
}

impl DeviceTable {
    pub fn of(outline: &Outline, processes: &[Process], summary: &Summary) -> DeviceTable {
        let columns: Vec<Device> = summary.devices.iter().take(COLUMNS).cloned().collect();
        let mut answers: Vec<Option<Answers>> = columns.iter().map(|_| None).collect();
        for (outline, process) in outline.processes.iter().zip(processes) {
            for description in outline.devices().chain(outline.local_device()) {
                let device = Device::of(outline, description);
                let is_it = |column: &Device| {
                    Device {
                        used: false,
                        ..column.clone()
                    } == device
                };
                if let Some(column) = columns.iter().position(is_it) {
                    let platform = outline.description(description.platform);
                    answers[column]
                        .get_or_insert_with(|| answers_of(description, platform, process));
                }
            }
        }
        let keys: BTreeSet<_> = answers
            .iter()
            .flatten()
            .flat_map(|answers| answers.keys())
            .collect();
        let row = |key: &(u32, String)| {
            let cell = |answers: &Option<Answers>| {
                answers
                    .as_ref()
                    .and_then(|answers| answers.get(key).cloned())
            };
            let mut cells: Vec<Cell> = answers
                .iter()
                .map(|answers| cell(answers).unwrap_or_default())
                .collect();
            let first = cells[0].text.clone();
            cells
                .iter_mut()
                .for_each(|cell| cell.differs = cell.text != first);
            Row {
                name: key.1.clone(),
                differs: cells.iter().any(|cell| cell.differs),
                cells,
            }
        };
        DeviceTable {
            rows: keys.into_iter().take(ROWS).map(row).collect(),
            columns,
        }
    }
}

/// By order and name: the device's queries, the platform's, then a row for each extension.
type Answers = BTreeMap<(u32, String), Cell>;

fn answers_of(device: &Description, platform: Option<&Description>, process: &Process) -> Answers {
    let mut answers = Answers::new();
    for reply in [device]
        .into_iter()
        .chain(platform)
        .flat_map(|described| &described.replies)
    {
        let name = enum_text(reply.query.into()).into_owned();
        let is_handle = Query::find(reply.query)
            .is_some_and(|query| matches!(query.answer, Answer::Handles(_)));
        if is_handle || name.contains("_EXTENSIONS") {
            continue;
        }
        let mut text = String::new();
        match Shown::reply(reply, process.pointer_size) {
            Shown::Text(plain) => text = one_line(plain.trim_ascii()),
            Shown::Name(flags) => text = flags.replace('|', " | "),
            shown => shown.push_to(&mut text),
        }
        let cell = Cell {
            text: shorten(&text, LONGEST_ANSWER),
            is_error: reply.answer.is_err(),
            differs: false,
        };
        answers.insert((reply.query.wrapping_sub(CL_DEVICE_TYPE), name), cell);
    }
    for extension in device
        .text(CL_DEVICE_EXTENSIONS)
        .fields_with(char::is_whitespace)
        .take(ROWS)
    {
        let name = shorten(&one_line(extension), LONGEST_ANSWER);
        answers.insert(
            (u32::MAX, name),
            Cell {
                text: "yes".into(),
                ..Cell::default()
            },
        );
    }
    answers
}
