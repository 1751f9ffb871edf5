//! What a replay found.

mod devices;
mod overview;
mod replayed;
pub(crate) mod results;
mod wording;

pub use self::replayed::Replayed;
use crate::document::Document;

pub fn document(replayed: &Replayed) -> Document {
    let mut document = Document::default();
    replayed.devices(document.plain_panel("On each device"));
    replayed.overview(&mut document);
    document
}
