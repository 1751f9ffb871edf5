//! The headers that a scan has found, each read once.

use bstr::BString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Files, MAX_FILE_BYTES};
use crate::Header;
use crate::path::Parts;

const MAX_TOTAL_BYTES: usize = 256 << 20;
const MAX_HEADERS: usize = 4096;

/// The index of the header, if there is one, or the limit that keeps it out.
type Lookup = Result<Option<usize>, String>;

#[derive(Default)]
pub struct Store {
    pub headers: Vec<Header>,
    total_bytes: usize,
    looked_up: FxHashMap<BString, Lookup>,
    by_place: FxHashMap<Parts, usize>,
    folders_left: FxHashSet<Parts>,
}

impl Store {
    pub fn look_up(&mut self, files: &mut Files, path: BString) -> Lookup {
        if let Some(known) = self.looked_up.get(&path) {
            return known.clone();
        }
        let found = self.load(files, &path);
        self.looked_up.insert(path, found.clone());
        found
    }

    fn load(&mut self, files: &mut Files, path: &BString) -> Lookup {
        if self.headers.len() >= MAX_HEADERS || self.total_bytes > MAX_TOTAL_BYTES {
            let size = MAX_TOTAL_BYTES >> 20;
            return Err(format!(
                "there are more than {MAX_HEADERS} headers or {size} MiB of them"
            ));
        }
        let Some(text) = (files.read)(path) else {
            return Ok(None);
        };
        self.total_bytes += text.len();
        if text.len() > MAX_FILE_BYTES {
            let size = MAX_FILE_BYTES >> 20;
            return Err(format!("{path} is larger than {size} MiB"));
        }
        // A second spelling of a path matters only if it passes through a folder of its own.
        let walk = files.style.walk(path);
        let known = self.by_place.get(&walk.end).copied();
        let known = known.filter(|&index| self.headers[index].text == text);
        let mut needs_folder = false;
        for folder in walk.left {
            needs_folder |= !walk.end.starts_with(&folder) && self.folders_left.insert(folder);
        }
        if known.is_some() && !needs_folder {
            return Ok(known);
        }
        let index = self.headers.len();
        self.by_place.entry(walk.end).or_insert(index);
        self.headers.push(Header {
            path: path.clone(),
            text: text.into(),
        });
        Ok(Some(index))
    }
}
