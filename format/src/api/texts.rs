//! Answers that are arrays of pointers to strings. A trace holds the strings.

use std::ffi::CStr;

/// The strings that a driver's answer points to, each with its NUL. Empty ones are left out.
///
/// # Safety
/// Each pointer in `answer` is null or that of a C string.
pub unsafe fn gather_texts(answer: &[u8]) -> Vec<u8> {
    let addresses = answer
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(usize::from_ne_bytes);
    addresses
        .filter(|address| *address != 0)
        // SAFETY: by this function's contract.
        .map(|address| unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(address)) })
        .filter(|text| !text.is_empty())
        .flat_map(CStr::to_bytes_with_nul)
        .copied()
        .collect()
}

/// Each string of a recorded answer, which has its NUL after it. `None` for the pointers
/// themselves, which format 1 holds.
pub fn split_texts(recorded: &[u8]) -> Option<Vec<&[u8]>> {
    let texts = recorded.split_inclusive(|byte| *byte == 0);
    texts
        .map(|text| {
            text.strip_suffix(&[0])
                .filter(|text| !text.is_empty() && text.is_ascii())
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_told_from_the_pointers_to_them() {
        let pointers = [c"SPV_KHR_a", c"OpenCL.std"].map(|text| text.as_ptr().expose_provenance());
        let answer = pointers.map(usize::to_ne_bytes).concat();
        // SAFETY: both are C strings.
        let recorded = unsafe { gather_texts(&answer) };
        assert_eq!(
            split_texts(&recorded).unwrap(),
            [&b"SPV_KHR_a"[..], b"OpenCL.std"]
        );
        assert_eq!(split_texts(&answer), None);
    }
}
