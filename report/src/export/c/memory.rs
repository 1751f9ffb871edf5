//! The files beside the C program: what it sends to the driver, and what should come back.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use clrr_format::api::{Arg, ImageKind, Shape, element_size};
use clrr_format::{Call, Trace, Value};
use opencl_sys::{CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D};
use rustc_hash::FxHashMap;

use super::syntax::string;

const FOLDER: &str = "data";
/// The most that one export writes.
const MOST_BYTES: u64 = 8 << 30;

pub struct DataFiles<'a> {
    trace: &'a Trace,
    folder: &'a Path,
    written: FxHashMap<Value, String>,
    bytes: u64,
}

impl<'a> DataFiles<'a> {
    pub fn new(trace: &'a Trace, folder: &'a Path) -> Self {
        DataFiles {
            trace,
            folder,
            written: FxHashMap::default(),
            bytes: 0,
        }
    }

    /// Writes the content, unless a file has it already, and returns that file's name as C.
    pub fn packed(&mut self, name: &str, content: &Value) -> Result<String> {
        if let Some(name) = self.written.get(content) {
            return Ok(name.clone());
        }
        let (name, mut file) = self.create(name, content.content_length().unwrap_or(0))?;
        self.trace
            .pieces(content)
            .try_for_each(|piece| anyhow::Ok(file.write_all(&piece?)?))?;
        self.written.insert(content.clone(), name.clone());
        Ok(name)
    }

    /// Like [`DataFiles::packed`], with the rows where they lie in memory and zeroes between them.
    pub fn spread(&mut self, name: &str, content: &Value, shape: Shape) -> Result<String> {
        if shape.padded_span() == shape.packed_length() {
            return self.packed(name, content);
        }
        let (name, file) = self.create(name, shape.padded_span() as u64)?;
        file.set_len(shape.padded_span() as u64)?;
        let (content, mut out, mut done) = (self.trace.content(content)?, BufWriter::new(file), 0);
        for row in shape.rows() {
            out.seek(SeekFrom::Start(row.start as u64))?;
            out.write_all(&content[done..][..row.len()])?;
            done += row.len();
        }
        out.flush()?;
        Ok(name)
    }

    fn create(&mut self, name: &str, length: u64) -> Result<(String, File)> {
        self.bytes = self.bytes.saturating_add(length);
        ensure!(
            self.bytes <= MOST_BYTES,
            "its data is larger than {} GiB",
            MOST_BYTES >> 30
        );
        fs::create_dir_all(self.folder.join(FOLDER))?;
        let name = format!("{FOLDER}/{name}");
        Ok((
            string(name.as_bytes()),
            File::create_new(self.folder.join(name))?,
        ))
    }
}

/// The kind of image that a call makes, if it makes one.
pub fn new_image(call: &Call) -> Option<ImageKind> {
    let &[order, channel_type] = call.named(Arg::format).list().first_chunk()?;
    let object_type = match (call.named(Arg::desc).list().first(), call.named(Arg::depth)) {
        (Some(object_type), _) => *object_type as u32,
        (None, Value::Null) => CL_MEM_OBJECT_IMAGE2D,
        (None, _) => CL_MEM_OBJECT_IMAGE3D,
    };
    Some(ImageKind {
        object_type,
        element_size: element_size(order as u32, channel_type as u32)?,
    })
}
