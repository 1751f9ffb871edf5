//! The end of the report for the terminal: all devices at a glance, the result, and what to do next.

use clrr_analysis::quote;
use clrr_analysis::summary::bisect_folder;
use clrr_analysis::words::{count, shorten};
use clrr_replay::report::{Conclusion, DeviceReport, Stepped, Verdict};

use super::results;
use super::text::Page;
use super::wording::{conclusion_text, safe, style_of};
use crate::style::{COMMAND, STRONG, paint};
use crate::table::Table;

const TABLE_ROWS: usize = 30;

impl Page<'_> {
    /// A row for each device and a column for each build if that is narrower, else the reverse.
    pub fn table(&mut self) {
        let (builds, devices) = (&self.report.builds, &self.report.devices);
        let is_plain = |build: &usize| {
            devices
                .iter()
                .all(|it| it.builds[*build].verdict == Verdict::SameSuccess)
        };
        let mut shown: Vec<_> = (0..builds.len()).collect();
        shown.sort_by_key(is_plain);
        shown.truncate(self.most(TABLE_ROWS));
        let cell = |device: &DeviceReport, build: usize| {
            let verdict = device.builds[build].verdict;
            paint(style_of(verdict, builds[build].carried_on), verdict)
        };
        let label = |(position, device): (usize, &DeviceReport)| match shown.len() <= 3 {
            true => format!(
                "[{}] {}",
                position + 1,
                shorten(
                    &safe(format!(
                        "{} {}",
                        device.device.platform, device.device.driver_version
                    )),
                    44
                )
            ),
            false => format!("[{}]", position + 1),
        };
        let mut grid = vec![vec![String::new()]];
        grid[0].extend(
            devices
                .iter()
                .enumerate()
                .map(label)
                .map(|it| paint(STRONG, it)),
        );
        for &build in &shown {
            let cells = devices.iter().map(|device| cell(device, build));
            grid.push(
                [paint(STRONG, format!("build {}", builds[build].call))]
                    .into_iter()
                    .chain(cells)
                    .collect(),
            );
        }
        let overall = devices
            .iter()
            .map(|device| conclusion_text(device.conclusion));
        grid.push(
            [paint(STRONG, "whole trace")]
                .into_iter()
                .chain(overall)
                .collect(),
        );
        let mut table = Table::default();
        match shown.len() <= 3 {
            true => (0..=devices.len())
                .for_each(|column| table.row(grid.iter().map(|row| &row[column]))),
            false => grid.iter().for_each(|row| table.row(row)),
        }
        self.line(0, format!("\n{}", table.to_string().trim_end()));
        if builds.len() > shown.len() {
            self.line(
                0,
                format!(
                    "and {}; --verbose lists all",
                    count(builds.len() - shown.len(), "more build")
                ),
            );
        }
    }

    pub fn stepped(&mut self, stepped: &Stepped) {
        let [first, second] = stepped
            .devices
            .map(|position| format!("on [{}]", position + 1));
        let launches = format!("{} launches", stepped.launches);
        let text = match &stepped.parting {
            Some(parting) => results::parting(parting, [&first, &second]),
            None => format!(
                "No launch differs on equal inputs {first} and {second}, of {launches} compared"
            ),
        };
        self.line(0, format!("\n{}", safe(text)));
        if stepped.noisy > 0 {
            self.line(2, format!("{} of {launches} differ between two runs on one device too, and are not blamed", stepped.noisy));
        }
        stepped
            .incomplete
            .iter()
            .for_each(|why| self.line(2, format!("Not all were compared: {}", safe(why))));
    }

    pub fn conclusion(&mut self) {
        let (report, path) = (self.report, quote::path(self.replay.path));
        self.line(
            0,
            format!("\nResult: {}", conclusion_text(report.conclusion)),
        );
        let can_be_reduced = |device: &&DeviceReport| {
            let mut builds = device.builds.iter().zip(&report.builds);
            builds.any(|(it, facts)| it.verdict.fails_here() && !facts.carried_on)
                || !device.wrong_results.is_empty()
                || device.first_nan.is_some()
                || device.unrepeatable.is_some()
        };
        let parted = report.steps.iter().find(|it| it.parting.is_some());
        let parted = parted.map(|stepped| stepped.devices.map(|at| &report.devices[at]));
        // The device whose results are the recorded ones is taken as right.
        let sides = parted.map(|[a, b]| {
            if can_be_reduced(&a) && !can_be_reduced(&b) {
                [a, b]
            } else {
                [b, a]
            }
        });
        if let Some(device) = sides
            .map(|[bad, _]| bad)
            .or(report.devices.iter().find(can_be_reduced))
        {
            let is_default = self.is_alone() && report.recorded_on.as_ref() == Some(&device.device);

            let flag = |flag, device: &DeviceReport| {
                let is_nameable =
                    device.host.is_none() && std::path::Path::new(&device.icd).exists();
                is_nameable.then(|| format!(" {flag} {}", quote::shell(&device.icd)))
            };
            let good = sides.and_then(|[_, good]| flag("--good-icd", good));
            let drivers: String = flag("--icd", device)
                .filter(|_| !is_default)
                .into_iter()
                .chain(good)
                .collect();
            let folder = bisect_folder(self.replay.path);
            let command = format!("clrr bisect {path} -o {folder}{drivers}");
            self.line(0, format!("Next: {}", paint(COMMAND, command)));
        }
        let has_launches = self
            .replay
            .trace
            .outline()
            .is_ok_and(|it| it.processes.iter().any(|it| it.has_launches()));
        if report
            .devices
            .iter()
            .any(|it| it.first_nan.is_some() || it.unrepeatable.is_some())
            && report.conclusion == Conclusion::NothingFails
        {
            self.line(0, "A NaN that the recording has too, or a launch that is not repeatable, is not blamed on the driver.");
        }
        if report.conclusion == Conclusion::NothingFails && !report.has_data && has_launches {
            self.line(
                0,
                "The trace has no data, so no result was compared. `clrr record --data` keeps it.",
            );
        }
    }
}
