//! The lists and structures that a call's arguments point to.

use std::sync::Arc;

use bstr::BString;
use clrr_format::api::{Arg, Function, Role, property_list_length};
use clrr_format::{fingerprint, limits};
use clrr_source::Header;
use opencl_sys::*;
use smallvec::SmallVec;

use super::{Own, RawCall};
use crate::system::Pointer;

/// Far more than a device has parts.
const LONGEST_PARTITION: usize = 1024;

pub type Numbers = SmallVec<[u64; 3]>;

pub fn listed(count: usize) -> Option<usize> {
    (count <= limits::LIST).then_some(count)
}

/// The entries of an array of strings or binaries. `None` if it is past the format's limits.
pub fn parts<'a>(call: RawCall, position: usize) -> Option<Vec<Option<&'a [u8]>>> {
    let (count, lengths, are_strings) = match call.function.params()[position].role {
        Role::Strings(count, lengths) => (count, lengths, true),
        Role::Binaries(count, lengths) => (count, Some(lengths), false),
        _ => return None,
    };
    let mut room = limits::TEXT;
    let part = |index| {
        let part = call.pointer(position).pointer(index);
        let length = lengths
            .and_then(|lengths| call.pointer(lengths).get::<usize>(index))
            .unwrap_or(0);
        // A string with no length, or a length of 0, ends at its NUL.
        let length = if length == 0 && are_strings {
            part.text().map_or(0, <[u8]>::len)
        } else {
            length
        };
        room = room.checked_sub(length)?;
        Some(part.bytes(length))
    };
    (0..listed(call.size(count))?).map(part).collect()
}

/// The numbers in a list or structure, with objects still as addresses.
pub fn structure(call: RawCall, position: usize) -> Option<Numbers> {
    let pointer = Some(call.pointer(position)).filter(|pointer| !pointer.is_null())?;
    let sizes = |count| pointer.words(count).collect();
    let uints = |count| pointer.elements::<u32>(count).map(u64::from).collect();
    let native = |index| pointer.word(index);
    Some(match call.function.params()[position].role {
        Role::Sizes(count) => sizes(listed(call.size(count))?),
        Role::Uints(count) => uints(listed(call.size(count))?),
        Role::Triple => sizes(3),
        Role::ImageFormat => uints(2),
        Role::BufferRegion(kind) if call.word(kind) == CL_BUFFER_CREATE_TYPE_REGION.into() => {
            sizes(2)
        }
        Role::Properties => properties(|index| pointer.get(index).unwrap_or(0))?,
        Role::ContextProperties => properties(native)?,
        Role::Partition => partition(native)?,
        Role::ImageDesc => image_desc(pointer)?,
        _ => return None,
    })
}

fn properties(entry: impl Fn(usize) -> u64) -> Option<Numbers> {
    Some((0..property_list_length(&entry)?).map(entry).collect())
}

/// A scheme, then one value or a list of them with its own end, then the closing 0.
fn partition(entry: impl Fn(usize) -> u64) -> Option<Numbers> {
    const BY_COUNTS_EXT: u64 = 0x4051;
    const BY_NAMES: u64 = 0x4052;
    let list_end = |mark| (1..LONGEST_PARTITION).find(|index| entry(*index) == mark);
    let last = match entry(0) {
        0 => return Some([0][..].into()),
        BY_NAMES => list_end(usize::MAX as u64)?,
        scheme if scheme == BY_COUNTS_EXT || scheme == CL_DEVICE_PARTITION_BY_COUNTS as u64 => {
            list_end(0)?
        }
        _ => 1,
    };
    Some((0..=last).map(entry).chain([0]).collect())
}

fn image_desc(pointer: Pointer) -> Option<Numbers> {
    let kind = pointer.get::<u32>(0)?;
    let levels = std::mem::offset_of!(cl_image_desc, num_mip_levels) / 4;
    let counts = pointer.elements::<u32>(levels + 2).skip(levels);
    let mut fields = Numbers::from_slice(&[kind.into()]);
    fields.extend(pointer.words(7).skip(1));
    fields.extend(counts.map(u64::from));
    fields.push(pointer.word(size_of::<cl_image_desc>() / size_of::<usize>() - 1));
    Some(fields)
}

/// The strings that a call makes a program from, if it has any.
pub fn source_strings(call: RawCall) -> Option<Arc<[BString]>> {
    let strings = parts(call, call.function.position(Arg::strings)?)?;
    Some(strings.into_iter().flatten().map(BString::from).collect())
}

/// The headers that a compile is given as programs, whose sources `strings_of` knows.
pub fn embedded_headers(
    call: RawCall,
    strings_of: impl Fn(u64) -> Option<Arc<[BString]>>,
) -> Vec<Header> {
    let names = call
        .function
        .position(Arg::header_names)
        .and_then(|position| parts(call, position));
    let header = |(name, program): (Option<&[u8]>, u64)| {
        Some(Header {
            path: name?.into(),
            text: bstr::concat(&*strings_of(program)?).into(),
        })
    };
    names
        .into_iter()
        .flatten()
        .zip(call.objects(Arg::headers))
        .filter_map(header)
        .collect()
}

/// The fingerprints of the binaries that `CL_PROGRAM_BINARIES` wrote. A null entry skips its device.
pub fn fetched_binaries(call: RawCall, position: usize) -> Vec<u64> {
    let (function, query) = (Function::clGetProgramInfo, CL_PROGRAM_BINARY_SIZES);
    let sizes = Own::direct(call.route).objects(function, &[call.word(0)], query);
    let entries = call.named(Arg::value_size) as usize / size_of::<usize>();
    let of_binary = |(index, size)| {
        let binary = call.pointer(position).pointer(index);
        fingerprint(binary.bytes(size as usize).unwrap_or_default())
    };
    (0..entries).zip(sizes).map(of_binary).collect()
}
