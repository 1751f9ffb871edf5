//! Standing in for a loader by having its symbols.

/// Defines the symbol of a function that the loader exports, with the loader's version.
#[cfg(not(target_os = "macos"))]
macro_rules! export {
    ($name:ident [] $($signature:tt)*) => {};
    // Few loaders have this version, so applications look before they call. A symbol that is not
    // its name's default serves only those that were linked to a loader which has it.
    ($name:ident ["3.1"] $($signature:tt)*) => {
        #[cfg(symbol_versions)]
        std::arch::global_asm!(
            concat!(".pushsection .text.", stringify!($name), ",\"ax\""),
            concat!(".globl versioned_", stringify!($name)),
            concat!(".type versioned_", stringify!($name), ",@function"),
            concat!(".symver versioned_", stringify!($name), ",", stringify!($name), "@OPENCL_3.1"),
            concat!("versioned_", stringify!($name), ": jmp {}"),
            ".popsection",
            sym wrapper::<{ Route::EXPORTS.0 }>,
        );

        // Elsewhere on Linux, the layer catches the call.
        #[cfg(windows)]
        export!($name ["unversioned"] $($signature)*);
    };
    ($name:ident [$version:literal] ($($param:ident: $type:ty),*) -> $returns:ty) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn $name($($param: $type),*) -> $returns {
            // SAFETY: these are the arguments that the caller passed.
            unsafe { body($($param,)* Route::EXPORTS.0) }
        }

        #[cfg(symbol_versions)]
        std::arch::global_asm!(concat!(".symver ", stringify!($name), ",", stringify!($name), "@@@OPENCL_", $version));
    };
}

/// A symbol of the same name would replace nothing, as each import names its library.
#[cfg(target_os = "macos")]
macro_rules! export {
    ($($function:tt)*) => {};
}
pub(crate) use export;
