//! The option splitter loses no byte, and no question about an option panics.
#![no_main]

use clrr_source::options::{Options, words};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let options = Options::parse(text);
    assert_eq!(options.join(), text);
    assert_eq!(options.retain(|_| true), options);
    assert!(words(text).iter().all(|word| !word.is_empty()));
    for (index, item) in options.items.iter().enumerate() {
        assert!(item.before.iter().all(u8::is_ascii_whitespace));
        let _ = (item.is_quoted(), item.is_stray(), item.is_dangling());
        let _ = (item.forced_include(), item.undefine());
        let _ = options.with_strays(index);
        let value = item.define().and_then(|define| define.value);
        for old in item.include_folder().into_iter().chain(value) {
            let mut edited = item.clone();
            edited.replace(&old, &old);
            assert_eq!(edited, *item);
            edited.replace(&old, &[b"/new place/", &old[old.len() / 2..]].concat());
        }
    }
});
