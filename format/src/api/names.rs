//! Names for statuses, enums, flags and queries.

use std::borrow::Cow;

use super::constants::{self, Named};
use super::{FlagSet, Query};

fn name_in(set: &[Named], value: i64) -> Option<&'static str> {
    set.iter()
        .find(|named| named.0 == value)
        .map(|named| named.1)
}

/// The name of a status, or its number.
pub fn status_name(status: i32) -> Cow<'static, str> {
    name_in(constants::STATUSES, status.into())
        .map_or_else(|| format!("error {status}").into(), Cow::from)
}

/// The name of a query, a property key or any other enum; they share one range of numbers.
pub fn enum_name(value: u64) -> Option<&'static str> {
    let value = u32::try_from(value).ok()?;
    Query::find(value)
        .map(|query| query.name)
        .or_else(|| name_in(constants::ENUMS, value.into()))
}

pub fn execution_status_name(status: i32) -> Cow<'static, str> {
    name_in(constants::EXECUTION_STATUSES, status.into())
        .map_or_else(|| status_name(status), Cow::from)
}

pub fn build_status_name(status: i32) -> Option<&'static str> {
    name_in(constants::BUILD_STATUSES, status.into())
}

impl FlagSet {
    /// The named flags among the bits, with their values.
    pub fn named(self, mut bits: u64) -> impl Iterator<Item = (&'static str, u64)> {
        self.flags().iter().filter_map(move |&(flag, name)| {
            let flag = flag as u64;
            (bits & flag == flag).then(|| {
                bits &= !flag;
                (name, flag)
            })
        })
    }

    /// The bits as a C expression, such as `CL_MEM_READ_ONLY|0x100000`.
    pub fn describe(self, mut bits: u64) -> String {
        let mut names: Vec<Cow<str>> = Vec::new();
        for (name, flag) in self.named(bits) {
            names.push(name.into());
            bits &= !flag;
        }
        match (bits, names.is_empty()) {
            (0, true) => names.push("0".into()),
            (0, false) => {}
            _ => names.push(format!("{bits:#x}").into()),
        }
        names.join("|")
    }
}

#[cfg(test)]
mod tests {
    use opencl_sys::*;

    use super::*;
    use crate::api::{DEVICE_QUERIES, OBJECT_QUERIES, PLATFORM_QUERIES};

    #[test]
    fn no_number_has_two_names() {
        let queries = [PLATFORM_QUERIES, DEVICE_QUERIES, OBJECT_QUERIES]
            .into_iter()
            .flatten();
        let queries = queries.map(|query| (i64::from(query.value), query.name));
        let others = [constants::ENUMS, constants::STATUSES].concat();
        let mut seen = std::collections::BTreeMap::new();
        for (value, name) in queries.chain(others) {
            assert_eq!(seen.insert(value, name), None, "{name}");
        }
    }

    #[test]
    fn values_get_their_names() {
        assert_eq!(status_name(-11), "CL_BUILD_PROGRAM_FAILURE");
        assert_eq!(status_name(-1142), "CL_INVALID_SEMAPHORE_KHR");
        assert_eq!(status_name(-9999), "error -9999");
        assert_eq!(enum_name(0x1033), Some("CL_DEVICE_HALF_FP_CONFIG"));
        assert_eq!(enum_name(0x10B5), Some("CL_RGBA"));
        assert_eq!(
            FlagSet::DeviceType.describe(CL_DEVICE_TYPE_ALL),
            "CL_DEVICE_TYPE_ALL"
        );
        assert_eq!(
            FlagSet::Memory.describe(CL_MEM_READ_ONLY | 1 << 40),
            "CL_MEM_READ_ONLY|0x10000000000"
        );
    }
}
