//! What a trace lacks, in words.

use super::Summary;
use crate::quote::one_line;
use crate::words::{count, list};

impl Summary {
    /// Whether a failure could be among what it lacks. Failures do not give way to the bound.
    pub fn is_incomplete(&self) -> bool {
        !self.damage.is_empty() || self.stopped.is_some()
    }

    /// Each completes "Not recorded:". The gravest comes first.
    pub fn missing(&self) -> Vec<String> {
        let stopped = self.stopped.iter();
        let mut missing: Vec<_> = stopped
            .map(|reason| format!("some of the run, as {reason}"))
            .collect();
        let dropped = match self.stopped {
            Some(_) => "lost or dropped",
            None => "dropped to keep within --max-size",
        };
        for (is_damage, reason) in [(false, dropped), (true, "lost to damage")] {
            let gaps = self.gaps.iter().filter(|gap| gap.damaged == is_damage);
            if let Some(first) = gaps.clone().next() {
                let add = |sum: u64, calls: Option<u64>| Some(sum.saturating_add(calls?));
                let calls = gaps.clone().map(|gap| gap.calls).try_fold(0, add);
                let calls = calls.map_or("some calls".into(), |calls| count(calls, "call"));
                let gaps = count(gaps.count(), "gap");
                missing.push(format!(
                    "{calls} {reason}, in {gaps} from call {}",
                    first.after
                ));
            }
        }
        if self.cached_programs > 0 {
            let programs = count(self.cached_programs, "program");
            missing.push(format!(
                "the source of {programs} that the application had cached"
            ));
        }
        if !self.unrecorded_functions.is_empty() {
            let names = self.unrecorded_functions.iter().map(|name| one_line(name));
            missing.push(format!(
                "any calls of {}, fetched by address",
                list(names, 2)
            ));
        }
        missing.extend(self.omitted.iter().cloned());
        missing
    }
}
