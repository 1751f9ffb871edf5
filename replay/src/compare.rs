//! Comparing memory as the numbers that it holds.

use half::f16;
use serde::{Deserialize, Serialize};

/// What fresh memory is filled with in the second run. As any type of number it is large.
pub const POISON: u8 = 0x5B;

/// A difference counts only if it is this many times the noise between two runs.
const ABOVE_NOISE: f64 = 16.0;
/// How many elements the typical magnitude is taken from.
const SAMPLE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
    /// A pixel's channel, which drivers may round either way.
    Normalised {
        is_signed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    pub number: Number,
    size: u8,
    /// Vectors of three have a fourth lane, which may hold anything.
    is_padded: bool,
}

/// Elements that differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// What the memory was compared as, such as `float`, or `byte` if its type is unknown.
    pub element: String,
    /// The first that differs, counting each lane of a vector.
    pub index: u64,
    pub expected: String,
    pub found: String,
    pub count: u64,
    pub total: u64,
    /// How many are NaN, and how many infinite, on one side alone.
    pub nans: u64,
    pub infinities: u64,
}

#[derive(Debug, PartialEq)]
pub enum Agreement {
    WithinTolerance,
    Unwritten,
    Noisy,
    Different(Mismatch),
}

const NAMES: [(&str, Number, u8); 11] = [
    ("char", Number::Signed, 1),
    ("uchar", Number::Unsigned, 1),
    ("short", Number::Signed, 2),
    ("ushort", Number::Unsigned, 2),
    ("int", Number::Signed, 4),
    ("uint", Number::Unsigned, 4),
    ("long", Number::Signed, 8),
    ("ulong", Number::Unsigned, 8),
    ("half", Number::Float, 2),
    ("float", Number::Float, 4),
    ("double", Number::Float, 8),
];

impl Element {
    /// For memory of unknown type.
    pub const BYTE: Element = Element::new(Number::Unsigned, 1);

    pub const fn new(number: Number, size: u8) -> Element {
        Element {
            number,
            size,
            is_padded: false,
        }
    }

    /// A built-in scalar or vector type, such as `uint4`.
    pub fn named(name: &[u8]) -> Option<Element> {
        let digits = name.iter().rev().take_while(|it| it.is_ascii_digit());
        let (scalar, lanes) = name.split_at(name.len() - digits.count());
        let &(_, number, size) = NAMES.iter().find(|it| it.0.as_bytes() == scalar)?;
        let is_vector = matches!(lanes, b"" | b"2" | b"3" | b"4" | b"8" | b"16");
        is_vector.then_some(Element {
            number,
            size,
            is_padded: lanes == b"3",
        })
    }

    pub fn size(self) -> usize {
        self.size.clamp(1, 8).into()
    }

    fn name(self) -> &'static str {
        let named = NAMES
            .iter()
            .find(|it| (it.1, it.2) == (self.number, self.size));
        match self {
            Element::BYTE => "byte",
            _ => named.map_or("channel", |named| named.0),
        }
    }

    fn integer(self, bytes: &[u8]) -> i128 {
        let bits = bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * bytes.len();
        match self.number {
            Number::Signed | Number::Normalised { is_signed: true } => {
                ((bits << unused) as i64 >> unused).into()
            }
            _ => bits.into(),
        }
    }

    fn float(self, bytes: &[u8]) -> f64 {
        let bits = self.integer(bytes);
        match bytes.len() {
            2 => f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    fn spell(self, bytes: &[u8]) -> String {
        match (self.number, bytes.len()) {
            (Number::Float, 8) => format!("{:?}", self.float(bytes)),
            (Number::Float, _) => format!("{:?}", self.float(bytes) as f32),
            _ if self == Element::BYTE => format!("{:#04x}", bytes[0]),
            _ => self.integer(bytes).to_string(),
        }
    }

    /// The floating-point numbers in `bytes` with their indices. None for any other type.
    pub fn floats(self, bytes: &[u8]) -> impl Iterator<Item = (usize, f64)> {
        let bytes = if self.number == Number::Float {
            bytes
        } else {
            &[]
        };
        let lanes = bytes.chunks_exact(self.size()).enumerate();
        let lanes = lanes.filter(move |(index, _)| !self.is_padding(*index));
        lanes.map(move |(index, lane)| (index, self.float(lane)))
    }

    /// The indices of the NaNs. Quick where there is none, as nearly always.
    pub fn nans(self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        fn any<const N: usize>(bytes: &[u8], is_nan: impl Fn([u8; N]) -> bool) -> bool {
            bytes
                .as_chunks()
                .0
                .iter()
                .fold(false, |found, &lane| found | is_nan(lane))
        }
        let has_any = self.number == Number::Float
            && match self.size {
                2 => any(bytes, |lane| f16::from_le_bytes(lane).is_nan()),
                4 => any(bytes, |lane| f32::from_le_bytes(lane).is_nan()),
                _ => any(bytes, |lane| f64::from_le_bytes(lane).is_nan()),
            };
        let floats = self.floats(if has_any { bytes } else { &[] });
        floats
            .filter(|(_, number)| number.is_nan())
            .map(|(index, _)| index)
    }

    fn is_padding(self, index: usize) -> bool {
        self.is_padded && index % 4 == 3
    }

    fn default_tolerance(self) -> f64 {
        match self.size {
            2 => 1e-2,
            4 => 1e-4,
            _ => 1e-10,
        }
    }

    /// Infinite if just one side is a NaN or an infinity.
    fn distance(self, a: &[u8], b: &[u8]) -> f64 {
        if self.number != Number::Float {
            return self.integer(a).abs_diff(self.integer(b)) as f64;
        }
        match (self.float(a), self.float(b)) {
            (a, b) if a == b || (a.is_nan() && b.is_nan()) => 0.0,
            (a, b) if a.is_finite() && b.is_finite() => (a - b).abs(),
            _ => f64::INFINITY,
        }
    }

    /// The median magnitude. A sum that cancels to nearly 0 has an error of this order, not its own.
    fn typical(self, bytes: &[u8]) -> f64 {
        let lanes = bytes.chunks_exact(self.size());
        let stride = (lanes.len() / SAMPLE) | 1;
        let sampled = lanes.step_by(stride).map(|lane| self.float(lane).abs());
        let mut magnitudes: Vec<_> = sampled.filter(|number| number.is_normal()).collect();
        magnitudes.sort_by(f64::total_cmp);
        let middle = magnitudes.len().saturating_sub(1) / 2;
        magnitudes.get(middle).copied().unwrap_or(0.0)
    }
}

#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    pub element: Element,
    pub tolerance: Option<f64>,
    /// Where the bytes start in their buffer.
    pub offset: usize,
    pub expected: &'a [u8],
    pub found: &'a [u8],
    /// The results of two runs on one device, for each device that was run twice.
    pub reruns: &'a [[&'a [u8]; 2]],
    /// Whether the second of those runs had fresh memory poisoned.
    pub is_poisoned: bool,
}

impl<'a> Comparer<'a> {
    /// Of whole buffers, with no second run to go by.
    pub fn of(element: Element, tolerance: Option<f64>, [expected, found]: [&'a [u8]; 2]) -> Self {
        Comparer {
            element,
            tolerance,
            offset: 0,
            expected,
            found,
            reruns: &[],
            is_poisoned: false,
        }
    }

    pub fn run(mut self) -> Agreement {
        let size = self.element.size();
        if !self.offset.is_multiple_of(size) || !self.found.len().is_multiple_of(size) {
            self.element = Element::BYTE;
        }
        let (element, size) = (self.element, self.element.size());
        let (noise, typical) = (self.noise(), element.typical(self.expected));
        let (mut excuse, mut difference) = (Agreement::WithinTolerance, None);
        let pairs = self
            .expected
            .chunks_exact(size)
            .zip(self.found.chunks_exact(size));
        for (at, (expected, found)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
            let (index, distance) = (self.offset / size + at, element.distance(expected, found));
            if element.is_padding(index) || distance <= self.allowed(expected, typical) {
                continue;
            }
            if self.reruns_at(at).any(|[a, b]| self.follows_fill(a, b)) {
                if excuse != Agreement::Noisy {
                    excuse = Agreement::Unwritten;
                }
            } else if self.is_noise(at, distance, noise) {
                excuse = Agreement::Noisy;
            } else {
                let first = || self.difference(index, expected, found);
                self.count(difference.get_or_insert_with(first), expected, found);
            }
        }
        difference.map_or(excuse, Agreement::Different)
    }

    fn allowed(&self, expected: &[u8], typical: f64) -> f64 {
        match self.element.number {
            Number::Signed | Number::Unsigned => 0.0,
            Number::Normalised { .. } => f64::from(self.tolerance != Some(0.0)),
            Number::Float => {
                let tolerance = self.tolerance.unwrap_or(self.element.default_tolerance());
                let magnitude =
                    Some(self.element.float(expected).abs()).filter(|it| it.is_finite());
                tolerance * typical.max(magnitude.unwrap_or(0.0))
            }
        }
    }

    fn reruns_at(&self, at: usize) -> impl Iterator<Item = [&[u8]; 2]> {
        let lane = at * self.element.size()..(at + 1) * self.element.size();
        let pairs = self.reruns.iter();
        pairs.filter_map(move |[a, b]| Some([a.get(lane.clone())?, b.get(lane.clone())?]))
    }

    fn follows_fill(&self, first: &[u8], second: &[u8]) -> bool {
        let mut changed = first.iter().zip(second).filter(|(a, b)| a != b);
        self.is_poisoned && first != second && changed.all(|pair| pair == (&0, &POISON))
    }

    /// The largest change of any element between two runs.
    fn noise(&self) -> f64 {
        if self.reruns.iter().all(|[a, b]| a == b) {
            return 0.0;
        }
        let indices = 0..self.found.len() / self.element.size();
        let lanes = indices.filter(|at| {
            !self
                .element
                .is_padding(self.offset / self.element.size() + at)
        });
        let pairs = lanes.flat_map(|at| self.reruns_at(at));
        let changed = pairs.filter(|[a, b]| a != b && !self.follows_fill(a, b));
        changed.fold(0.0, |most, [a, b]| self.element.distance(a, b).max(most))
    }

    fn is_noise(&self, at: usize, distance: f64, noise: f64) -> bool {
        match self.element.number {
            Number::Float if distance.is_infinite() => {
                let is_unsteady = |[a, b]: [&[u8]; 2]| self.element.distance(a, b).is_infinite();
                self.reruns_at(at).any(is_unsteady)
            }
            Number::Float => distance <= ABOVE_NOISE * noise,
            _ => noise > 0.0,
        }
    }

    fn difference(&self, index: usize, expected: &[u8], found: &[u8]) -> Mismatch {
        Mismatch {
            element: self.element.name().into(),
            index: index as u64,
            expected: self.element.spell(expected),
            found: self.element.spell(found),
            count: 0,
            total: (self.found.len() / self.element.size()) as u64,
            nans: 0,
            infinities: 0,
        }
    }

    fn count(&self, difference: &mut Mismatch, expected: &[u8], found: &[u8]) {
        difference.count += 1;
        if self.element.number == Number::Float {
            let (a, b) = (self.element.float(expected), self.element.float(found));
            difference.nans += u64::from(a.is_nan() != b.is_nan());
            difference.infinities += u64::from(a.is_infinite() != b.is_infinite());
        }
    }
}
