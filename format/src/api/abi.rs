//! The C type behind each [`Role`](super::Role) and each [`Returns`](super::Returns), and the
//! one word that any of them travels as.

macro_rules! aliases {
    ($type:ty: $($name:ident)*) => { $(pub type $name = $type;)* };
}

aliases!(u32: Uint Bool Blocking Enum Query);
aliases!(i32: Int ExecutionStatus Status);
aliases!(u64: Flags DeviceAddress);
aliases!((): Nothing);
aliases!(usize: Size Handle Handles Sizes WorkSizes Uints Triple Properties ContextProperties Partition
    ImageFormat ImageDesc BufferRegion Text Bytes Strings Binaries KernelArgument ExecInfo Pattern
    FillColor HostIn HostOut HostInit HostOrSvmIn HostOrSvmOut Svm Svms Mapped Callback UserData Opaque
    OutError OutUint OutSize OutUlong OutHandle OutHandles OutFormats OutStatuses OutWorkSizes OutInfo
    Origin Payloads Updates OutCommands New Address);

/// An argument or a result, widened so that all of a call's arguments fit one array.
pub trait Word {
    fn from_word(word: u64) -> Self;
    fn into_word(self) -> u64;
}

macro_rules! words {
    ($($type:ty as $unsigned:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }

            #[inline(always)]
            fn into_word(self) -> u64 {
                self as $unsigned as u64
            }
        }
    )*};
}

words!(u32 as u32, i32 as u32, u64 as u64, usize as usize);

impl Word for () {
    fn from_word(_: u64) {}

    fn into_word(self) -> u64 {
        0
    }
}
