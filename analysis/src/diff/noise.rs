//! Taking out of a text what changes from run to run for no reason.

use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use clrr_format::Trace;
use regex::bytes::Regex;

/// A system's folder for temporary files, and the name after it.
static SCRATCH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)(/tmp/|/var/folders/[^/]+/[^/]+/T/|/dev/shm/|\\Temp\\)[^/\\\s"'<>:]+"#;
    Regex::new(pattern).expect("the pattern is valid")
});
/// A UUID at the end of a name, which applications add to keep a driver from using its cache.
static UNIQUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)_[0-9a-f]{32}\b").expect("the pattern is valid"));

pub struct Noise {
    /// The longest first.
    working_directories: Vec<BString>,
}

impl Noise {
    pub fn of(trace: &Trace) -> Noise {
        let mut folders: Vec<BString> = trace
            .processes()
            .iter()
            .map(|process| process.working_directory.clone())
            .collect();
        // The root, or a drive, is part of every path.
        folders.retain(|folder| folder.len() > 3);
        folders.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        folders.dedup();
        Noise {
            working_directories: folders,
        }
    }

    pub fn remove_from(&self, text: &[u8]) -> BString {
        let text = self
            .working_directories
            .iter()
            .fold(text.to_vec(), |text, folder| {
                with_folder_as_variable(&text, folder)
            });
        UNIQUE
            .replace_all(
                &SCRATCH.replace_all(&text, "${1}…".as_bytes()),
                "_…".as_bytes(),
            )
            .into_owned()
            .into()
    }
}

fn with_folder_as_variable(text: &[u8], folder: &[u8]) -> Vec<u8> {
    let mut parts = text.split_str(folder);
    let mut result = parts.next().unwrap_or_default().to_vec();
    for rest in parts {
        let ends_there = rest
            .first()
            .is_none_or(|next| b"/\\\"'>:".contains(next) || next.is_ascii_whitespace());
        result.extend_from_slice(if ends_there { b"$PWD" } else { folder });
        result.extend_from_slice(rest);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scratch_names_go_and_the_rest_stays() {
        let noise = Noise {
            working_directories: vec!["/job/1".into()],
        };
        assert_eq!(
            noise.remove_from(b"-I/job/1/cl  -I/job/10 -I\"/tmp/x7Yq/cl\" -DN=0x0123456789abcdef"),
            "-I$PWD/cl  -I/job/10 -I\"/tmp/…/cl\" -DN=0x0123456789abcdef"
        );
    }
}
