//! Deciding which item of one trace stands for which of the other.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use rustc_hash::FxHashMap;

/// Pairs items whose first keys are equal, then those left whose second keys are, and so on.
/// An item without a partner is paired with `None`.
pub fn pair_up<T, const KEYS: usize>(
    sides: [Vec<T>; 2],
    keys: impl Fn(&T) -> [Option<u64>; KEYS],
) -> Vec<[Option<T>; 2]> {
    let [a, mut b] = sides.map(|items| {
        items
            .into_iter()
            .map(|item| Some((keys(&item), item)))
            .collect::<Vec<_>>()
    });
    let mut pairs: Vec<_> = a
        .into_iter()
        .flatten()
        .map(|(keys, item)| (keys, [Some(item), None]))
        .collect();
    for round in 0..KEYS {
        let mut waiting: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (position, item) in b.iter().enumerate().rev() {
            if let Some(key) = item.as_ref().and_then(|(keys, _)| keys[round]) {
                waiting.entry(key).or_default().push(position);
            }
        }
        for (keys, pair) in pairs.iter_mut().filter(|(_, pair)| pair[1].is_none()) {
            let partner = keys[round].and_then(|key| waiting.get_mut(&key)?.pop());
            pair[1] = partner
                .and_then(|position| b[position].take())
                .map(|(_, item)| item);
        }
    }
    let unpaired = b.into_iter().flatten().map(|(_, item)| [None, Some(item)]);
    pairs
        .into_iter()
        .map(|(_, pair)| pair)
        .chain(unpaired)
        .collect()
}

/// A key for [`pair_up`].
pub fn key(value: impl Hash) -> Option<u64> {
    Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closer_match_wins_over_an_earlier_one() {
        let pairs = pair_up([vec!["a1", "a2", "b1"], vec!["a2", "c1", "a3"]], |item| {
            [key(item), key(&item[..1])]
        });
        assert_eq!(
            pairs,
            [
                [Some("a1"), Some("a3")],
                [Some("a2"), Some("a2")],
                [Some("b1"), None],
                [None, Some("c1")]
            ]
        );
    }
}
