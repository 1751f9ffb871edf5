//! The renderers and the documents, with no driver.

mod agreement;
mod forms;
mod hostile;
mod layout;
