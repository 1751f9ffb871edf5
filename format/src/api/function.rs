//! The rows of the table as Rust values.

use opencl_sys::cl_icd::cl_icd_dispatch;
use serde::{Deserialize, Serialize};

use super::abi::{self, Word};
use super::{Arg, CallbackKind, Extent, FlagSet, Kind, Role};

/// What a function does, as far as recording and replay care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Query,
    Create,
    Retain,
    Release,
    Set,
    /// Its input attachment is the [`StoredIncludes`](crate::StoredIncludes) of a source build.
    Build,
    Enqueue,
    Launch,
    /// Its output attachment is the data that the application could read.
    Map,
    /// Its input attachment is the data that the application could have written.
    Unmap,
    Wait,
    /// Involves another API or the application's own code, so it cannot be replayed.
    Foreign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Status,
    /// A new object. The output attachment of an `Svm` allocation is its address.
    New(Kind),
    /// A function's address: `Null`, 1 if the recorder knew that function, else `Opaque`.
    /// Format 1 has `Opaque` for those that it knew too.
    Address,
    Nothing,
}

/// How hard a bounded recording tries to keep a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Builds and what they need.
    Always,
    /// Kept until such calls have used their share of the bound.
    SetUp,
    /// Kept while among the newest.
    Newest,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub arg: Arg,
    pub role: Role,
}

#[derive(Debug)]
pub struct Signature {
    row: &'static str,
    /// The loader's symbol version, such as `1.2`, and the slot in the ICD dispatch table.
    pub export: Option<(&'static str, usize)>,
    pub class: Class,
    pub params: &'static [Param],
    pub returns: Returns,
}

macro_rules! describe {
    (@export $name:ident) => { None };
    (@export $name:ident $version:literal) => {
        Some(($version, std::mem::offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()))
    };
    ($(
        $name:ident [$($version:literal)?] $class:ident
        ($($param:ident: $role:ident $(($($detail:tt)*))?),*) -> $returns:ident $(($kind:ident))?;
    )*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[repr(u16)]
        pub enum Function {
            #[default]
            $($name),*
        }

        // Inside a row, each argument's name stands for its position.
        #[allow(non_camel_case_types, non_upper_case_globals, dead_code, unused_imports)]
        const SIGNATURES: &[Signature] = &[$({
            use {CallbackKind::*, Extent::*, FlagSet::*, Kind::*};
            enum Position { $($param),* }
            $(const $param: usize = Position::$param as usize;)*
            Signature {
                row: stringify!($name),
                export: describe!(@export $name $($version)?),
                class: Class::$class,
                params: &[$(Param { arg: Arg::$param, role: Role::$role $(($($detail)*))? }),*],
                returns: Returns::$returns $(($kind))?,
            }
        }),*];

        impl Function {
            pub const ALL: &[Function] = &[$(Function::$name),*];

            /// Calls the function at `address` with one word for each argument.
            ///
            /// # Safety
            /// `address` implements this function, and `words` are arguments that it may be given.
            #[inline(always)]
            pub unsafe fn invoke(self, address: usize, words: &[u64]) -> u64 {
                match self {$(
                    Function::$name => {
                        let &[$($param),*] = words else { panic!("wrong number of arguments") };
                        type Entry = unsafe extern "system" fn($(abi::$role),*) -> abi::$returns;
                        // SAFETY: the caller vouches for the address and the arguments.
                        unsafe { std::mem::transmute::<usize, Entry>(address)($(Word::from_word($param)),*) }.into_word()
                    }
                )*}
            }
        }
    };
}

for_each_function!(describe);

impl Function {
    /// The most arguments that any function takes.
    pub const MAX_PARAMS: usize = 16;
    pub const LAST_OF_FORMAT_1: Function = Function::clCommandFillImageKHR_early;

    #[inline(always)]
    pub const fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    #[inline(always)]
    pub const fn class(self) -> Class {
        self.signature().class
    }

    #[inline(always)]
    pub const fn params(self) -> &'static [Param] {
        self.signature().params
    }

    #[inline(always)]
    pub const fn returns(self) -> Returns {
        self.signature().returns
    }

    /// The symbol's name.
    pub fn name(self) -> &'static str {
        let row = self.signature().row;
        row.split_once('_').map_or(row, |(symbol, _)| symbol)
    }

    /// The row that a call of this symbol is recorded as, on a current driver.
    pub fn named(name: &[u8]) -> Option<Function> {
        Function::ALL
            .iter()
            .copied()
            .find(|function| function.signature().row.as_bytes() == name)
            .filter(|function| function.name().len() == name.len())
    }

    /// The row for this symbol on a driver whose `cl_khr_command_buffer` has `version`.
    pub fn for_command_buffer_version(self, version: u32) -> Function {
        let is_early =
            |row: &&Function| row.signature().row.strip_suffix("_early") == Some(self.name());
        match Function::ALL.iter().find(is_early) {
            Some(early) if version < opencl_sys::make_version(0, 9, 5) => *early,
            Some(_) => Function::named(self.name().as_bytes()).unwrap_or(self),
            None => self,
        }
    }

    /// The position of the argument called `name`.
    pub fn position(self, name: Arg) -> Option<usize> {
        self.params().iter().position(|param| param.arg == name)
    }

    /// The position of the first argument with this role.
    pub fn position_of(self, role: Role) -> Option<usize> {
        self.params().iter().position(|param| param.role == role)
    }

    /// The kind of the first argument, which is the object that most calls act on.
    pub const fn subject(self) -> Option<Kind> {
        match self.params() {
            [
                Param {
                    role: Role::Handle(kind),
                    ..
                },
                ..,
            ] => Some(*kind),
            _ => None,
        }
    }

    pub const fn has_input_attachment(self) -> bool {
        matches!(self.class(), Class::Build | Class::Unmap)
    }

    pub const fn has_output_attachment(self) -> bool {
        matches!(self.class(), Class::Map) || matches!(self.returns(), Returns::New(Kind::Svm))
    }

    pub const fn has_result(self) -> bool {
        matches!(self.returns(), Returns::New(_) | Returns::Address)
    }

    pub const fn keep(self) -> Keep {
        use Kind::*;
        match (self.class(), self.returns(), self.subject()) {
            (Class::Build, ..) | (_, Returns::New(Context | Program), _) => Keep::Always,
            (Class::Create, _, Some(Device)) | (Class::Set, _, Some(Program)) => Keep::Always,
            (Class::Create, Returns::New(Event), _) => Keep::Newest,
            (Class::Create, ..) => Keep::SetUp,
            (Class::Query, _, None | Some(Platform | Device | Program)) => Keep::SetUp,
            _ => Keep::Newest,
        }
    }
}

impl std::fmt::Display for Function {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_every_export_of_the_loader_in_a_slot_of_its_own() {
        let slots: Vec<_> = SIGNATURES
            .iter()
            .filter_map(|row| Some(row.export?.1))
            .collect();
        assert_eq!(slots.len(), 134);
        assert!(slots.is_sorted_by(|a, b| a < b));
        assert_eq!(slots.last(), Some(&149));
    }

    #[test]
    fn the_rows_of_format_1_keep_their_places_and_their_numbers_of_values() {
        let last = Function::LAST_OF_FORMAT_1 as usize;
        let outline = |function: &Function| {
            let outputs = function.params().iter().filter(|it| it.role.has_output());
            format!(
                "{function} {} {};",
                function.params().len(),
                outputs.count()
            )
        };
        let rows: String = Function::ALL[..=last].iter().map(outline).collect();
        assert_eq!(crate::fingerprint(rows.as_bytes()), 7296509015713649137);
    }

    #[test]
    fn a_row_that_is_only_read_is_not_found_by_name() {
        let old = Function::clCommandNDRangeKernelKHR_format1;
        let current = Function::clCommandNDRangeKernelKHR;
        assert_eq!(Function::named(old.name().as_bytes()), Some(current));
        assert_eq!(Function::named(b"clCommandNDRangeKernelKHR_format1"), None);
        assert_eq!(current.for_command_buffer_version(0), current);
        assert_eq!(old.for_command_buffer_version(u32::MAX), old);
    }

    #[test]
    fn no_function_has_more_arguments_than_the_limit() {
        assert!(
            SIGNATURES
                .iter()
                .all(|row| row.params.len() <= Function::MAX_PARAMS)
        );
    }

    #[test]
    fn command_buffer_rows_follow_the_version_of_the_extension() {
        let current = Function::named(b"clCommandFillBufferKHR").unwrap();
        let early = current.for_command_buffer_version(opencl_sys::make_version(0, 9, 0));
        assert_eq!(early.params().len() + 1, current.params().len());
        assert_eq!(
            early.for_command_buffer_version(opencl_sys::make_version(0, 9, 5)),
            current
        );
    }
}
