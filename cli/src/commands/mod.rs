//! One module for each command. A command's help is the comment on its `Arguments`.

use std::process::ExitCode;

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Arguments),)*
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<ExitCode> {
                match self {
                    $(Command::$variant(arguments) => $module::run(arguments),)*
                }
            }
        }
    };
}

mod bisect;
mod completions;
mod devices;
mod diff;
mod dump;
mod env;
mod export;
mod janitor;
mod man;
mod mimic;
mod record;
mod replay;
mod scrub;
mod seal;
mod show;

commands! {
    Record => record,
    Env => env,
    Show => show,
    Dump => dump,
    Replay => replay,
    Bisect => bisect,
    Diff => diff,
    Devices => devices,
    Export => export,
    Scrub => scrub,
    Mimic => mimic,
    Seal => seal,
    Completions => completions,
    Man => man,
    Janitor => janitor,
}
