//! What the rules know of a failed call other than a build.

use bstr::BString;
use clrr_format::api::Function::{clGetDeviceInfo, clGetPlatformInfo};
use clrr_format::{Call, Description, ProcessOutline};
use opencl_sys::CL_INVALID_VALUE;

pub struct FailedCall<'a> {
    pub call: &'a Call,
    pub outline: &'a ProcessOutline,
    /// The device or platform that the call was for, if the trace tells.
    pub subject: Option<&'a Description>,
}

impl FailedCall<'_> {
    pub(super) fn returned(&self, status: i32) -> Option<()> {
        (self.call.status == Some(status)).then_some(())
    }

    /// The query of a refused info call, and what the same query answered to the shim.
    pub(super) fn own_reply(&self) -> Option<(u32, Option<&Result<BString, i32>>)> {
        self.returned(CL_INVALID_VALUE)?;
        let is_described = matches!(self.call.function, clGetDeviceInfo | clGetPlatformInfo);
        let query = self.call.query().filter(|_| is_described)?;
        Some((query, self.subject?.reply(query)))
    }
}
