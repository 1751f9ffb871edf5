//! Making the shim the first import of a process that has not started. Only its memory changes.
//!
//! Each later import or load of `OpenCL.dll` by name then finds the shim, which is loaded already.

use std::ffi::c_void;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::{io, ptr};

use object::pe::{self, ImageDosHeader, ImageImportDescriptor, ImageNtHeaders64};
use object::{LittleEndian as LE, Pod, U32Bytes, pod};
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::Threading::{CREATE_SUSPENDED, PROCESS_BASIC_INFORMATION};

/// Where a process's environment block has the address of its program.
const IMAGE_BASE_IN_PEB: usize = 0x10;
const ALLOCATION_STEP: usize = 1 << 16;

#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// A program that cannot be given the import, such as a 32-bit one, starts without it.
pub fn spawn_importing(command: &mut Command, shim: &Path) -> io::Result<Child> {
    let child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
    add_import(&Memory(&child), shim);
    // SAFETY: the handle is open.
    unsafe { NtResumeProcess(child.as_raw_handle()) };
    Ok(child)
}

fn add_import(memory: &Memory, shim: &Path) -> Option<()> {
    // Names of imports are in the system's code page, and only ASCII is the same in all.
    let name = shim.to_str().filter(|name| name.is_ascii())?;
    let base = memory.image_base()?;
    let start = base + memory.read::<ImageDosHeader>(base)?.e_lfanew.get(LE) as usize;
    let headers: ImageNtHeaders64 = memory.read(start)?;
    let directories_at = start + size_of_val(&headers);
    let mut directories: [pe::ImageDataDirectory; 16] = memory.read(directories_at)?;
    let has = |directory: usize| directories[directory].virtual_address.get(LE) != 0;
    // The loader ignores a .NET program's imports, and without the last cannot write the others.
    if headers.file_header.machine.get(LE) != pe::IMAGE_FILE_MACHINE_AMD64
        || has(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR)
        || !has(pe::IMAGE_DIRECTORY_ENTRY_IAT)
    {
        return None;
    }
    let imports = &mut directories[pe::IMAGE_DIRECTORY_ENTRY_IMPORT];
    let old: Vec<ImageImportDescriptor> = (base + imports.virtual_address.get(LE) as usize..)
        .step_by(size_of::<ImageImportDescriptor>())
        .map_while(|address| memory.read::<ImageImportDescriptor>(address))
        .take_while(|import| !import.is_null())
        .collect();

    let end = base + headers.optional_header.size_of_image.get(LE) as usize;
    let place = memory.allocate(end..base + i32::MAX as usize, table(0, name, &old).0.len())?;
    let (bytes, descriptors) = table((place - base) as u32, name, &old);
    memory.write(place, &bytes)?;
    imports.virtual_address.set(LE, descriptors.start);
    imports.size.set(LE, descriptors.len() as u32);
    let bound = &mut directories[pe::IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT];
    pod::bytes_of_mut(bound).fill(0);
    memory.write(directories_at, pod::bytes_of(&directories))
}

/// A table for `offset` in the image that imports one function of `library`, then `old`. The range
/// is that of its descriptors.
fn table(
    offset: u32,
    library: &str,
    old: &[ImageImportDescriptor],
) -> (Vec<u8>, std::ops::Range<u32>) {
    let mut bytes = Vec::new();
    let mut add = |parts: &[&[u8]]| {
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let at = offset + bytes.len() as u32;
        bytes.extend(parts.concat());
        at
    };
    let field = |value| U32Bytes::new(LE, value);
    let function = u64::from(add(&[b"\0\0clGetPlatformIDs\0"])).to_le_bytes();
    let new = ImageImportDescriptor {
        original_first_thunk: field(add(&[&function, &[0; 8]])),
        time_date_stamp: field(0),
        forwarder_chain: field(0),
        name: field(add(&[library.as_bytes(), b"\0"])),
        first_thunk: field(add(&[&function, &[0; 8]])),
    };
    let last = [0; size_of::<ImageImportDescriptor>()];
    let start = add(&[pod::bytes_of(&new), pod::bytes_of_slice(old), &last]);
    let end = offset + bytes.len() as u32;
    (bytes, start..end)
}

/// The memory of a child that is suspended.
struct Memory<'a>(&'a Child);

impl Memory<'_> {
    fn image_base(&self) -> Option<usize> {
        let mut basics = PROCESS_BASIC_INFORMATION::default();
        // SAFETY: the handle is open, and the buffer has the stated size.
        unsafe {
            NtQueryInformationProcess(
                self.0.as_raw_handle(),
                ProcessBasicInformation,
                (&raw mut basics).cast(),
                size_of_val(&basics) as u32,
                ptr::null_mut(),
            )
        };
        let base: u64 = self.read(basics.PebBaseAddress as usize + IMAGE_BASE_IN_PEB)?;
        Some(base as usize)
    }

    fn read<T: Pod>(&self, address: usize) -> Option<T> {
        let (process, from) = (self.0.as_raw_handle(), address as *const c_void);
        // SAFETY: any bytes are a `Pod`, and the call writes no more than one.
        unsafe {
            let mut value: T = std::mem::zeroed();
            let to = (&raw mut value).cast();
            (ReadProcessMemory(process, from, to, size_of::<T>(), ptr::null_mut()) != 0)
                .then_some(value)
        }
    }

    fn write(&self, address: usize, bytes: &[u8]) -> Option<()> {
        let (process, to) = (self.0.as_raw_handle(), address as *const c_void);
        let (from, length, mut before) = (bytes.as_ptr().cast(), bytes.len(), 0);
        // SAFETY: of this process, the calls touch only `bytes` and `before`.
        unsafe {
            VirtualProtectEx(process, to, length, PAGE_READWRITE, &mut before);
            let is_written = WriteProcessMemory(process, to, from, length, ptr::null_mut()) != 0;
            VirtualProtectEx(process, to, length, before, &mut before);
            is_written.then_some(())
        }
    }

    fn allocate(&self, within: std::ops::Range<usize>, size: usize) -> Option<usize> {
        let (process, how) = (self.0.as_raw_handle(), MEM_RESERVE | MEM_COMMIT);
        (within.start.next_multiple_of(ALLOCATION_STEP)..within.end)
            .step_by(ALLOCATION_STEP)
            // SAFETY: it touches no memory of this process.
            .map(|at| unsafe { VirtualAllocEx(process, at as *const _, size, how, PAGE_READWRITE) })
            .find(|place| !place.is_null())
            .map(|place| place as usize)
    }
}
