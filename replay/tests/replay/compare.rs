//! Memory, compared as the numbers that it holds.

use bytemuck::{NoUninit, cast_slice};

use clrr_replay::compare::{Agreement, Comparer, Element, Mismatch, POISON};

fn compare<T: NoUninit>(name: &str, expected: &[T], found: &[T], again: &[T]) -> Agreement {
    let comparison = Comparer {
        element: Element::named(name.as_bytes()).unwrap(),
        tolerance: None,
        offset: 0,
        expected: cast_slice(expected),
        found: cast_slice(found),
        reruns: &[[cast_slice(found), cast_slice(again)]],
        is_poisoned: true,
    };
    comparison.run()
}

fn difference(compared: Agreement) -> Mismatch {
    match compared {
        Agreement::Different(difference) => difference,
        other => panic!("{other:?}"),
    }
}

#[test]
fn integers_are_exact_and_floats_are_not() {
    let found = [1_000_000, -1_000_001];
    let wrong = difference(compare("int2", &[1_000_000, -1_000_000], &found, &found));
    assert_eq!((wrong.index, &*wrong.found), (1, "-1000001"));
    let found = [1.000_001f32, 2.0, 1e-7];
    let close = compare("float", &[1.0, 2.0, -1e-7], &found, &found);
    assert_eq!(close, Agreement::WithinTolerance);
}

#[test]
fn one_huge_value_hides_no_error() {
    let found = [1e30f32, 1.0, 2.5];
    let wrong = difference(compare("float", &[1e30, 1.0, 2.0], &found, &found));
    assert_eq!((wrong.index, wrong.count), (2, 1));
}

#[test]
fn a_steady_nan_is_no_noise() {
    let (found, again) = ([1.5f32, f32::NAN], [1.25, f32::NAN]);
    let wrong = difference(compare("float", &[1.0, 2.0], &found, &again));
    assert_eq!((wrong.index, wrong.count, wrong.nans), (1, 1, 1));
}

#[test]
fn what_changes_between_two_runs_is_not_blamed() {
    let poison = u32::from_ne_bytes([POISON; 4]);
    assert_eq!(
        compare("uint", &[1, 77], &[1, 0], &[1, poison]),
        Agreement::Unwritten
    );
    assert_eq!(
        compare("uint", &[1, 2, 3], &[2, 1, 4], &[1, 2, 4]),
        Agreement::Noisy
    );
    let wrong = difference(compare("uint", &[1, 77], &[2, 0], &[2, poison]));
    assert_eq!((wrong.index, wrong.count), (0, 1));
}

#[test]
fn the_fourth_lane_of_three_is_padding() {
    let found = [1, 2, 3, 9];
    assert_eq!(
        compare("int3", &[1, 2, 3, 4], &found, &found),
        Agreement::WithinTolerance
    );
}
