//! Finds the personal names of a trace, in its own paths and on this machine.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use clrr_format::Result;
use clrr_source::options::Options;
use regex::bytes::Regex;

use super::names::{Names, Place};
use super::texts::Text;

/// Folders among the homes that belong to nobody.
const NOBODY: [&str; 6] = [
    "shared",
    "public",
    "default",
    "linuxbrew",
    "conda",
    "localhost",
];

/// The start of an absolute path, as far as a home folder or the name of a server.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    let slash = r"(?:/|\\+)";
    let letters = r#"[^/\\\s"<>:|*?;,\x00]"#;
    let start = r"(?:^|[^\w/\\.)\]]|-I|file://)";
    let above = format!(r"(?:[\w.$?:-]+{slash}){{0,3}}?");
    let homes = format!(
        r"(?P<homes>homes?\d*|users|documents and settings){slash}(?:(?P<shard>\w){slash})?"
    );
    let mounts = r"(?:run/)?(?P<mounts>u|media)/";
    // A name with spaces counts only where its end is plain to see.
    let spaced =
        format!(r#"(?P<spaced>{letters}+(?:\\? [{letters}--\-]{letters}*){{0,3}})(?:[/\\"]|$)"#);
    let plain = r"(?P<plain>[\w.@\x80-\xFF-]*[\w\x80-\xFF])";
    let pattern = format!(r"(?i-u){start}{slash}(?:{above}{homes}|{mounts})(?:{spaced}|{plain})");
    Regex::new(&pattern).expect("the pattern is valid")
});

static SERVER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:^|["\s=]|-I)\\\\(?:\?\\UNC\\)?(\w[\w.-]+)\\[\w$]"#)
        .expect("the pattern is valid")
});

/// Gathers names, and the places in paths where each is certainly a folder.
#[derive(Default)]
pub struct Discovery {
    names: BTreeSet<BString>,
    places: BTreeSet<Place>,
    /// Each folder that is named from the top, and so not by a relative `#include`.
    folders: BTreeSet<BString>,
}

impl Discovery {
    /// The user and the host here, which may be those of the recording.
    pub fn of_this_machine() -> Discovery {
        let mut discovery = Discovery::default();
        let host = gethostname::gethostname().into_encoded_bytes();
        let users = ["USER", "LOGNAME", "USERNAME"]
            .into_iter()
            .filter_map(std::env::var_os);
        for name in users.map(OsString::into_encoded_bytes) {
            discovery.add_name(&name);
        }
        discovery.add_name(&host);
        discovery.add_name(host.split_str(".").next().unwrap_or_default());
        let home = std::env::home_dir()
            .unwrap_or_default()
            .into_os_string()
            .into_encoded_bytes();
        if let Some(place) = Place::all_in(&home).last() {
            discovery.add_home(&place.parent, &place.name);
        }
        discovery
    }

    pub fn add_name(&mut self, name: &[u8]) -> bool {
        let is_personal = !NOBODY
            .iter()
            .any(|nobody| name.eq_ignore_ascii_case(nobody.as_bytes()));
        if is_personal {
            self.names.insert(name.into());
        }
        is_personal
    }

    fn add_home(&mut self, parent: &[u8], name: &[u8]) {
        if self.add_name(name) {
            self.places.insert(Place {
                parent: parent.into(),
                name: name.into(),
            });
        }
    }

    pub fn look_at(&mut self, kind: Text, text: &[u8]) {
        for found in HOME.captures_iter(text) {
            let first = |groups: &[&str]| groups.iter().find_map(|group| found.name(group));
            if let (Some(parent), Some(name)) = (
                first(&["shard", "homes", "mounts"]),
                first(&["spaced", "plain"]),
            ) {
                self.add_home(parent.as_bytes(), &name.as_bytes().replace("\\ ", " "));
            }
        }
        if text.contains_str("/root") {
            self.add_home(b"", b"root");
        }
        if kind != Text::Source {
            for found in SERVER.captures_iter(text) {
                self.add_home(b"", &found[1]);
            }
        }
        match kind {
            Text::Path => _ = self.folders.insert(text.into()),
            Text::Options => self.folders.extend(Options::parse(text).include_folders()),
            _ => {}
        }
    }

    pub fn finish(self) -> Result<Names> {
        Names::new(&self.names, self.places, &self.folders)
    }
}
