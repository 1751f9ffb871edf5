//! The shim as a layer, which a loader finds through `OPENCL_LAYERS` however it was linked.

use clrr_format::api::Function;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_RESOURCES, CL_SUCCESS};

use super::entries;
use crate::call::{RawCall, Route};
use crate::state::Thread;
use crate::system::{self, Pointer};

const SLOTS: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// # Safety
/// As for any info query.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: usize,
    size_ret: usize,
) -> i32 {
    let answer = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes()[..],
        CL_LAYER_NAME => b"clrr\0",
        _ => return CL_INVALID_VALUE,
    };
    let words = [0, name.into(), size as u64, value as u64, size_ret as u64];
    // SAFETY: past the first, the arguments are those of any info query.
    unsafe { RawCall::new(Function::clGetPlatformInfo, Route::EXPORTS, &words) }.answer(answer)
        as i32
}

/// # Safety
/// `target` is a dispatch table of `count` slots, and the others are places for the answers.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayer(
    count: u32,
    target: usize,
    count_ret: usize,
    table_ret: usize,
) -> i32 {
    // SAFETY: by this function's contract.
    let [target, count_ret, table_ret] =
        [target, count_ret, table_ret].map(|address| unsafe { Pointer::new(address) });
    if target.is_null() || count_ret.is_null() || table_ret.is_null() {
        return CL_INVALID_VALUE;
    }
    let mut table: Vec<usize> = target.elements(SLOTS.min(count as usize)).collect();
    let slot_of = |function: Function| Some(function.signature().export?.1);
    let Some(route) = Route::to_loader(|function| table.get(slot_of(function)?).copied()) else {
        return CL_OUT_OF_RESOURCES;
    };
    for &function in Function::ALL
        .iter()
        .filter(|function| route.known(**function).is_some())
    {
        if let Some(slot) = slot_of(function) {
            table[slot] = entries::wrapper(function, route);
        }
    }
    // The loader is starting inside a call of the shim's own symbol, so that is the one they lead to.
    if Thread::current().inside.get()
        && Route::EXPORTS.is_the_only_one_before(route)
        && system::is_outermost_layer()
    {
        Route::shorten_exports_to(route);
    }
    count_ret.set(0, table.len() as u32);
    table.resize(SLOTS, 0);
    table_ret.set(0, table.leak().as_ptr() as usize);
    CL_SUCCESS
}

/// Some loaders that can unload their layers take none without this and [`clDeinitLayer`].
///
/// # Safety
/// As for [`clInitLayer`]. No property is defined yet.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayerWithProperties(
    count: u32,
    target: usize,
    count_ret: usize,
    table_ret: usize,
    _properties: usize,
) -> i32 {
    // SAFETY: by this function's contract.
    unsafe { clInitLayer(count, target, count_ret, table_ret) }
}

/// The loader is about to unload its drivers, so later calls must go through it again.
#[unsafe(no_mangle)]
pub extern "system" fn clDeinitLayer() -> i32 {
    Route::forget_exports();
    CL_SUCCESS
}
