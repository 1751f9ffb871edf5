//! The forms in which a document is drawn. None knows what result it is drawing.

pub mod html;
pub mod markdown;
pub mod screen;
mod snippet;
