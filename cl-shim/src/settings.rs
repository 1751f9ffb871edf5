//! What the environment asks of the shim.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use clrr_format::settings as names;

pub struct Settings {
    pub trace: Option<PathBuf>,
    pub trace_id: Option<u64>,
    pub mimic: Option<PathBuf>,
    pub data: bool,
    pub max_size: u64,
    pub no_binaries: bool,
    pub no_mapping: bool,
    pub supervised: bool,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
    let data = is_set(names::DATA);
    let max_size = env::var(names::MAX_SIZE)
        .ok()
        .and_then(|size| size.parse().ok());
    Settings {
        trace: env::var_os(names::TRACE).and_then(|path| std::path::absolute(path).ok()),
        trace_id: env::var(names::TRACE_ID)
            .ok()
            .and_then(|id| u64::from_str_radix(&id, 16).ok()),
        mimic: env::var_os(names::MIMIC).map(PathBuf::from),
        data,
        max_size: max_size.unwrap_or(names::default_max_size(data)),
        no_binaries: is_set(names::NO_BINARIES),
        no_mapping: is_set(names::NO_MAPPING),
        supervised: is_set(names::SUPERVISED),
    }
});

/// Runs before the application can change its environment or its folder.
#[ctor::ctor(unsafe)]
fn load() {
    // This hook belongs to the shim's own copy of the standard library.
    std::panic::set_hook(Box::new(|_| {}));
    LazyLock::force(&SETTINGS);
}
