//! Standing in for a loader by having its symbols.

/// Defines the symbol of a function that the loader exports, with the loader's version.
macro_rules! export {
    ($name:ident [] $($signature:tt)*) => {};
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
pub(crate) use export;
