//! Ranges of addresses that a driver has handed out, each with what lies there.

use std::collections::BTreeMap;

/// Each one's length and item, by its start.
pub struct Spans<T>(BTreeMap<u64, (u64, T)>);

impl<T> Default for Spans<T> {
    fn default() -> Self {
        Spans(BTreeMap::new())
    }
}

impl<T: Copy> Spans<T> {
    /// Those that start inside it have been freed, and go.
    pub fn insert(&mut self, start: u64, length: u64, item: T) {
        let covered = start..start.saturating_add(length);
        self.0.extract_if(covered, |_, _| true).for_each(drop);
        self.0.insert(start, (length, item));
    }

    pub fn remove_if(&mut self, start: u64, is_it: impl Fn(T) -> bool) {
        let removed = self
            .0
            .extract_if(start..=start, |_, (_, item)| is_it(*item));
        removed.for_each(drop);
    }

    /// What holds `address`, and the offset into it.
    pub fn find(&self, address: u64) -> Option<(T, u64)> {
        let (start, (length, item)) = self.0.range(..=address).next_back()?;
        (address - start < *length).then_some((*item, address - start))
    }
}
