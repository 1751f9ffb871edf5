//! What a platform or a device says of itself.

use bstr::{BStr, BString, ByteSlice};
use opencl_sys::*;
use serde::{Deserialize, Serialize};

use crate::Handle;
use crate::api::{Answer, DEVICE_QUERIES, Function, Kind, PLATFORM_QUERIES, Query};

/// One answer to one of the shim's own queries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub query: u32,
    /// The driver's bytes, or its status. Handles in it are ids of eight bytes each.
    pub answer: Result<BString, i32>,
}

/// What a platform or a device answered to every known query.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub handle: Handle,
    /// The platform of a device; null for a platform.
    pub platform: Handle,
    pub replies: Vec<Reply>,
}

/// What tells a platform or a device from others. No driver has to start anything to answer.
const NAMING_QUERIES: [u32; 9] = [
    CL_PLATFORM_NAME,
    CL_PLATFORM_VENDOR,
    CL_PLATFORM_VERSION,
    CL_DEVICE_NAME,
    CL_DEVICE_VENDOR,
    CL_DEVICE_VERSION,
    CL_DRIVER_VERSION,
    CL_DEVICE_TYPE,
    CL_DEVICE_PLATFORM,
];

/// How much a platform or a device is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Name,
    /// Every core query, and those of the extensions that it lists.
    Everything,
}

impl Description {
    /// Asks the platform or device that `handle` stands for. `handle_of` names an object in an answer.
    pub fn gather(
        handle: Handle,
        depth: Depth,
        ask: impl Fn(Function, u32) -> Result<Vec<u8>, i32>,
        handle_of: impl Fn(u64) -> Handle,
    ) -> Description {
        use Function::{clGetDeviceInfo, clGetPlatformInfo};
        let (function, queries, extensions) = match handle.kind() {
            Some(Kind::Platform) => (clGetPlatformInfo, PLATFORM_QUERIES, CL_PLATFORM_EXTENSIONS),
            _ => (clGetDeviceInfo, DEVICE_QUERIES, CL_DEVICE_EXTENSIONS),
        };
        let extensions = match depth {
            Depth::Name => Vec::new(),
            Depth::Everything => ask(function, extensions).unwrap_or_default(),
        };
        let is_listed = |name: &str| {
            let mut listed = until_nul(&extensions).split_str(" ");
            listed.any(|listed| listed == name.as_bytes())
        };
        let is_asked = |query: &&Query| match depth {
            Depth::Name => NAMING_QUERIES.contains(&query.value),
            Depth::Everything => query.extension.is_none_or(is_listed),
        };
        let reply = |query: &Query| Reply {
            query: query.value,
            answer: ask(function, query.value).map(|answer| match query.answer {
                Answer::Handles(_) => objects_in(&answer)
                    .flat_map(|object| handle_of(object).0.to_le_bytes())
                    .collect(),
                _ => answer.into(),
            }),
        };
        let mut description = Description {
            handle,
            platform: Handle::NULL,
            replies: queries.iter().filter(is_asked).map(reply).collect(),
        };
        description.platform = Handle(description.number(CL_DEVICE_PLATFORM).unwrap_or(0));
        description
    }

    /// Whether the two have the same names, as have two devices of one model.
    pub fn is_named_like(&self, other: &Description) -> bool {
        let mut names = NAMING_QUERIES.into_iter();
        names.all(|query| query == CL_DEVICE_PLATFORM || self.reply(query) == other.reply(query))
    }

    pub fn is_sub_device(&self) -> bool {
        self.number(CL_DEVICE_PARENT_DEVICE).unwrap_or(0) != 0
    }

    pub fn reply(&self, query: u32) -> Option<&Result<BString, i32>> {
        self.replies
            .iter()
            .find(|reply| reply.query == query)
            .map(|reply| &reply.answer)
    }

    /// A text answer without its NUL; empty if there is none.
    pub fn text(&self, query: u32) -> &BStr {
        let bytes = self.reply(query).and_then(|answer| answer.as_ref().ok());
        until_nul(bytes.map_or(&[], |bytes| bytes))
    }

    /// The name of the platform or the device.
    pub fn name(&self) -> &BStr {
        self.text(match self.handle.kind() {
            Some(Kind::Device) => CL_DEVICE_NAME,
            _ => CL_PLATFORM_NAME,
        })
    }

    /// `CPU`, `GPU`, `accelerator` or `custom`.
    pub fn device_kind(&self) -> &'static str {
        match self.number(CL_DEVICE_TYPE).unwrap_or(0) {
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => "CPU",
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => "GPU",
            bits if bits & CL_DEVICE_TYPE_ACCELERATOR != 0 => "accelerator",
            _ => "custom",
        }
    }

    /// A numeric answer of any width.
    pub fn number(&self, query: u32) -> Option<u64> {
        let bytes = self.reply(query)?.as_ref().ok()?;
        let mut word = [0; 8];
        word.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(u64::from_le_bytes(word))
    }
}

/// The text of a C string.
pub fn until_nul(bytes: &[u8]) -> &BStr {
    bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())].as_bstr()
}

/// The objects in an answer that this process has got from a driver.
pub fn objects_in(answer: &[u8]) -> impl Iterator<Item = u64> {
    let (objects, _) = answer.as_chunks();
    objects.iter().map(|it| usize::from_ne_bytes(*it) as u64)
}
