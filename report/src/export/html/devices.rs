//! The answers of the devices, side by side.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use clrr_analysis::Analysis;
use clrr_analysis::quote::one_line;
use clrr_analysis::summary::{Device, Summary};
use clrr_analysis::values::{Shown, enum_text};
use clrr_analysis::words::shorten;
use clrr_format::api::{Answer, Query};
use clrr_format::{Description, Process};
use opencl_sys::{CL_DEVICE_EXTENSIONS, CL_DEVICE_TYPE};

const COLUMNS: usize = 16;
const ROWS: usize = 1000;
const LONGEST_ANSWER: usize = 600;

pub struct DeviceTable {
    pub columns: Vec<Device>,
    pub rows: Vec<AnswerRow>,
}

pub struct AnswerRow {
    pub name: String,
    /// One for each column.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub is_error: bool,
}

impl AnswerRow {
    pub fn is_unlike_first(&self, cell: &Cell) -> bool {
        cell.text != self.cells[0].text
    }

    pub fn differs(&self) -> bool {
        self.cells.iter().any(|cell| self.is_unlike_first(cell))
    }
}

impl DeviceTable {
    pub fn of(trace: &Analysis, summary: &Summary) -> DeviceTable {
        let columns: Vec<Device> = summary.devices.iter().take(COLUMNS).cloned().collect();
        let mut is_filled = vec![false; columns.len()];
        let mut rows: BTreeMap<_, Vec<Cell>> = BTreeMap::new();
        for (outline, process) in trace.outline.processes.iter().zip(trace.processes()) {
            for description in outline.devices().chain(outline.local_device()) {
                let mut device = Device::of(outline, description);
                let column = columns.iter().position(|column| {
                    device.used = column.used;
                    device == *column
                });
                let Some(column) = column.filter(|&it| !is_filled[it]) else {
                    continue;
                };
                is_filled[column] = true;
                let platform = outline.description(description.platform);
                for (key, cell) in answers_of(description, platform, process) {
                    let empty = || vec![Cell::default(); columns.len()];
                    rows.entry(key).or_insert_with(empty)[column] = cell;
                }
            }
        }
        let row = |((_, name), cells)| AnswerRow { name, cells };
        let rows = rows.into_iter().take(ROWS).map(row).collect();
        DeviceTable { columns, rows }
    }
}

/// By order and name: the device's queries, the platform's, then a row for each extension.
type Answers = BTreeMap<(u32, String), Cell>;

fn answers_of(device: &Description, platform: Option<&Description>, process: &Process) -> Answers {
    let mut answers = Answers::new();
    let described = [device].into_iter().chain(platform);
    for reply in described.flat_map(|it| &it.replies) {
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
        };
        answers.insert((reply.query.wrapping_sub(CL_DEVICE_TYPE), name), cell);
    }
    let extensions = device.text(CL_DEVICE_EXTENSIONS);
    for extension in extensions.fields_with(char::is_whitespace).take(ROWS) {
        let name = shorten(&one_line(extension), LONGEST_ANSWER);
        answers.entry((u32::MAX, name)).or_default().text = "yes".into();
    }
    answers
}
