//! What the file of a rule begins with.

pub(super) use std::ops::Range;

pub(super) use bstr::{BStr, BString, ByteSlice};
pub(super) use clrr_format::api::{Answer, Arg, FlagSet, Query, status_name};
pub(super) use clrr_source::directive::{Directive, directives};
pub(super) use clrr_source::lex::{self, BOM, Kind, Token};
pub(super) use clrr_source::options::{Item, Options, folder_option};
pub(super) use clrr_source::preprocess::{self, Depth};
pub(super) use clrr_source::syntax::{Names, Node, Syntax};
pub(super) use clrr_source::{Build, FileId, edit::Edit, fix::Fix, language::*, log};
pub(super) use opencl_sys::*;

pub(super) use super::rule::{Explanation, Rule, Tier, cite, explanation, rule};
pub(super) use super::{changes::*, failed_build::*, failed_call::FailedCall};
pub(super) use crate::words::{count, list};
pub(super) use crate::{Origin, values::enum_text};
