//! Where the compiler looked for a header that it missed, and where that was.

use crate::rules::prelude::*;

/// A file with the name of the header that the compiler missed, of which the trace has no text.
#[derive(Clone, serde::Serialize)]
pub struct LookAlike {
    pub header: BString,
    pub folder: BString,
    /// The option that would reach it.
    pub option: BString,
}

impl FailedBuild<'_> {
    pub(super) fn missed(&self) -> Option<&BStr> {
        self.name_in(&["file not found", "open source file", "open include file"])
    }

    /// Whether the trace holds `header` in the folder that an option names.
    pub(super) fn holds(&self, item: &Item, header: &[u8]) -> bool {
        let path = |folder: BString| self.build().includes.style.join(&folder, header);
        let at = |path: BString| clrr_source::Resolver::new(self.build()).at(&path);
        item.include_folder().map(path).and_then(at).is_some()
    }

    /// The missed header and a sentence on where it was sought, if no option was meant to reach it.
    pub(super) fn out_of_reach(&self) -> Option<(&BStr, String)> {
        let (header, options) = (self.missed()?, &self.options);
        let meant = (0..options.items.len()).flat_map(|index| options.with_strays(index));
        let mut readings = meant.chain(options.items.clone());
        (!readings.any(|item| self.holds(&item, header))).then_some(())?;
        let searched = match list(options.include_folders().map(cite), 3) {
            folders if folders.is_empty() => "There is no -I option".into(),
            folders => format!("The options name {folders}"),
        };
        let directory = cite(&self.build().includes.working_directory);
        let sentence = format!("{searched}, and the working directory was {directory}.");
        Some((header, sentence))
    }

    /// The folder from which the trace holds a header of this name.
    pub(super) fn folder_of(&self, header: &[u8]) -> Option<BString> {
        let includes = &self.unit()?.includes;
        let mut held = includes.headers.iter();
        held.find_map(|held| includes.style.folder_holding(&held.path, header))
    }

    pub fn look_alike(&self) -> Option<LookAlike> {
        let (header, style) = (self.missed()?, self.build().includes.style);
        let mut paths = self.look_alikes.iter();
        let folder = paths.find_map(|path| style.folder_holding(path, header))?;
        Some(LookAlike {
            header: header.into(),
            option: folder_option("-I", &folder),
            folder,
        })
    }
}
