//! The page that `--html` asks for.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use clrr_analysis::Analysis;
use clrr_report::document::Document;
use clrr_report::export::html;

use crate::files::Draft;

/// The file that `--html` names, if it names one. It is checked before the long work starts.
pub struct PageFile<'a> {
    draft: Option<Draft>,
    trace: &'a Path,
}

impl<'a> PageFile<'a> {
    pub fn reserve(path: Option<&Path>, force: bool, trace: &'a Path) -> Result<Self> {
        let draft = path
            .map(|path| Draft::beside_trace(path, force, trace))
            .transpose()?;
        Ok(PageFile { draft, trace })
    }

    pub fn write(self, trace: &Analysis, findings: &Document) -> Result<()> {
        let page = |out: &mut dyn Write| html::write(trace, self.trace, Some(findings), out);
        self.draft.map_or(Ok(()), |draft| draft.write(page))
    }
}
