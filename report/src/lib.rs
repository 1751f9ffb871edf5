//! Results as terminal text, Markdown and HTML, and the other exports. Nothing here prints.
//!
//! Each result has a module that words it as a [`document::Document`], and [`render`] draws any
//! document in any form. So a new result needs one function, and no form can leave a part out.

#![forbid(unsafe_code)]

pub mod bisection;
pub mod devices;
pub mod diff;
pub mod document;
pub mod dump;
pub mod export;
pub mod json;
pub mod mimic;
pub mod record;
pub mod render;
pub mod replay;
pub mod scrub;
pub mod summary;
