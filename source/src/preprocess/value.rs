//! The arithmetic of `#if`, on numbers that may be known only in part.

use std::ops::Not;

use bstr::ByteSlice;

/// Ordered so that `&&` is the lesser of two, and `||` the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    /// It depends on the driver, or on other options.
    Maybe,
    Yes,
}

impl Truth {
    pub fn of(may_hold: bool, may_fail: bool) -> Self {
        match (may_hold, may_fail) {
            (true, false) => Self::Yes,
            (false, true) => Self::No,
            _ => Self::Maybe,
        }
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        Self::of(holds, !holds)
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        Self::of(self != Self::Yes, self != Self::No)
    }
}

/// A number from `low` to `high`. What overflows or wraps is [`Value::ANY`], since compilers
/// differ in the width that they compute in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    low: i128,
    high: i128,
    may_be_unsigned: bool,
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Self {
        let (low, high) = (truth == Truth::Yes, truth != Truth::No);
        Self::between(low.into(), high.into(), false)
    }
}

impl Value {
    pub const ANY: Self = Self {
        low: i128::MIN,
        high: i128::MAX,
        may_be_unsigned: true,
    };

    fn between(low: i128, high: i128, may_be_unsigned: bool) -> Self {
        let (least, most) = match may_be_unsigned {
            true => (0, u64::MAX.into()),
            false => (i64::MIN.into(), i64::MAX.into()),
        };
        if low < least || high > most {
            return Self::ANY;
        }
        Self {
            low,
            high,
            may_be_unsigned,
        }
    }

    pub fn exactly(number: i64) -> Self {
        Self::between(number.into(), number.into(), false)
    }

    pub fn at_least(number: i64) -> Self {
        Self::between(number.into(), i64::MAX.into(), false)
    }

    pub fn of_literal(text: &[u8]) -> Option<Self> {
        let whole = text.to_str().ok()?.to_ascii_lowercase();
        let text = whole.trim_end_matches(['u', 'l']);
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x', ..] => (&text[2..], 16),
            [b'0', b'b', ..] => (&text[2..], 2),
            [b'0', ..] => (text, 8),
            _ => (text, 10),
        };
        let number = i128::from_str_radix(digits, radix).ok()?;
        let is_unsigned = whole.contains('u') || number > i64::MAX.into();
        Some(Self::between(number, number, is_unsigned))
    }

    pub fn truth(self) -> Truth {
        let may_be_zero = self.low <= 0 && self.high >= 0;
        Truth::of(self.low != 0 || self.high != 0, may_be_zero)
    }

    /// The value once it is converted to the type that it shares with `other`.
    fn beside(self, other: Self) -> Self {
        let may_be_unsigned = self.may_be_unsigned || other.may_be_unsigned;
        Self::between(self.low, self.high, may_be_unsigned)
    }

    fn is_below(self, other: Self) -> Truth {
        Truth::of(self.low < other.high, self.high >= other.low)
    }

    /// `self ? if_true : if_false`.
    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        let (a, b) = (if_true.beside(if_false), if_false.beside(if_true));
        match self.truth() {
            Truth::Yes => a,
            Truth::No => b,
            Truth::Maybe => Self::between(a.low.min(b.low), a.high.max(b.high), a.may_be_unsigned),
        }
    }

    /// `None` for an operator that no condition may have.
    pub fn apply(self, operator: &[u8], other: Self) -> Option<Self> {
        let (left, right) = (self.beside(other), other.beside(self));
        let differs = left.is_below(right).max(right.is_below(left));
        let truth = match operator {
            b"&&" => self.truth().min(other.truth()),
            b"||" => self.truth().max(other.truth()),
            b"<" => left.is_below(right),
            b">" => right.is_below(left),
            b"<=" => !right.is_below(left),
            b">=" => !left.is_below(right),
            b"!=" => differs,
            b"==" => !differs,
            b"<<" | b">>" => return self.compute(operator, other),
            _ => return left.compute(operator, right),
        };
        Some(truth.into())
    }

    fn compute(self, operator: &[u8], other: Self) -> Option<Self> {
        let (left, right) = (self.low, other.low);
        let shift = Some(right).filter(|bits| (0..64).contains(bits));
        let result = match operator {
            b"*" => left.checked_mul(right),
            b"/" => left.checked_div(right),
            b"%" => left.checked_rem(right),
            b"+" => left.checked_add(right),
            b"-" => left.checked_sub(right),
            b"<<" => shift.and_then(|bits| left.checked_mul(1 << bits)),
            b">>" => shift.map(|bits| left >> bits),
            b"&" => Some(left & right),
            b"^" => Some(left ^ right),
            b"|" => Some(left | right),
            _ => return None,
        };
        let exact = result.filter(|_| left == self.high && right == other.high);
        Some(exact.map_or(Self::ANY, |it| Self::between(it, it, self.may_be_unsigned)))
    }
}
