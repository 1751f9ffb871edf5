//! Property lists. Most keys have one value, and a few have a list that ends with its own 0.

use std::ops::Range;

use opencl_sys::*;

use super::FlagSet;

/// Far more than there are keys.
const LONGEST: usize = 1024;

/// A key, and where its values are in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub key: u64,
    pub values: Range<usize>,
}

/// Looks at no entry past the 0 that closes the list.
fn walk(entry: impl Fn(usize) -> Option<u64>) -> impl Iterator<Item = Property> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let key = entry(next).filter(|key| *key != 0)?;
        let mut property = Property {
            key,
            values: next + 1..next + 2,
        };
        if property.is_list() {
            property.values.end = (next + 1..).find(|at| entry(*at).is_none_or(|it| it == 0))?;
        }
        next = property.end();
        entry(next - 1).map(|_| property)
    })
}

/// The entries of an application's list, with the closing 0. `None` if it seems to have no end.
pub fn property_list_length(entry: impl Fn(usize) -> u64) -> Option<usize> {
    let entry = |at| (at < LONGEST).then(|| entry(at));
    let end = walk(entry).last().map_or(0, |last| last.end());
    (entry(end)? == 0).then_some(end + 1)
}

impl Property {
    pub fn all_in(list: &[u64]) -> Vec<Property> {
        walk(|at| list.get(at).copied()).collect()
    }

    /// Where the devices are in a list.
    pub fn devices_in(list: &[u64]) -> impl Iterator<Item = usize> + use<> {
        let all = Property::all_in(list).into_iter();
        all.filter(Property::holds_devices)
            .flat_map(|property| property.values)
    }

    fn is(&self, key: impl TryInto<u64>) -> bool {
        key.try_into().is_ok_and(|key| key == self.key)
    }

    fn end(&self) -> usize {
        self.values.end + usize::from(self.is_list())
    }

    fn is_device_list(&self) -> bool {
        self.is(CL_MEM_DEVICE_HANDLE_LIST_KHR) || self.is(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR)
    }

    pub fn is_list(&self) -> bool {
        self.is_device_list() || self.is(CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR)
    }

    pub fn holds_devices(&self) -> bool {
        self.is_device_list() || self.is(CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR)
    }

    /// Whether it shares the object with another API, through a descriptor or a handle of the system's.
    pub fn is_external(&self) -> bool {
        const SEMAPHORE_HANDLES: Range<u64> = 0x2055..0x205A;
        const MEMORY_AND_NAMED_HANDLES: Range<u64> = 0x2060..0x206A;
        SEMAPHORE_HANDLES.contains(&self.key)
            || MEMORY_AND_NAMED_HANDLES.contains(&self.key)
            || self.is(CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR)
            || (self.is(CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR) && !self.values.is_empty())
    }

    /// The type of its value, if that is a bitfield.
    pub fn flag_set(&self) -> Option<FlagSet> {
        use FlagSet::*;
        /// `opencl-sys` has a wrong number for it.
        const COMMAND_BUFFER_ASSERTS: u64 = 0x12B7;
        let sets = [
            (self.is(CL_QUEUE_PROPERTIES), QueueProperties),
            (self.is(CL_QUEUE_PRIORITY_KHR), Priority),
            (self.is(CL_QUEUE_THROTTLE_KHR), Throttle),
            (
                self.is(CL_CONTEXT_MEMORY_INITIALIZE_KHR),
                MemoryInitialization,
            ),
            (self.is(CL_COMMAND_BUFFER_FLAGS_KHR), CommandBufferFlags),
            (self.is(COMMAND_BUFFER_ASSERTS), MutableAsserts),
            (self.is(CL_MUTABLE_DISPATCH_ASSERTS_KHR), MutableAsserts),
            (
                self.is(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR),
                MutableFields,
            ),
            (self.is(CL_SVM_ALLOC_ACCESS_FLAGS_KHR), SvmAccess),
        ];
        sets.into_iter()
            .find_map(|(is_it, set)| is_it.then_some(set))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_inside_a_list_is_read_to_the_end_and_no_further() {
        let lists: [&[u64]; 4] = [
            &[0],
            &[0x2051, 0, 0],
            &[0x2051, 7, 0, 0x2060, 0, 0],
            &[0x203F, 0x2055, 0x2058, 0, 0x2053, 7, 0, 0],
        ];
        for list in lists {
            assert_eq!(property_list_length(|at| list[at]), Some(list.len()));
        }
        assert_eq!(Property::devices_in(lists[3]).collect::<Vec<_>>(), [5]);
    }

    #[test]
    fn a_list_with_no_end_has_no_length_and_no_value_outside_it() {
        assert_eq!(property_list_length(|_| 1), None);
        assert_eq!(property_list_length(|_| 0x2051), None);
        assert_eq!(Property::all_in(&[0x1093]), []);
        assert_eq!(Property::all_in(&[0x2051, 7]), []);
    }
}
