//! What kernels computed. A function that returns a passage returns the details of its finding.

use clrr_analysis::words::count;
use clrr_replay::report::{
    Argument, Divergence, FirstNan, HostNan, Mismatch, ReadBacks, WrongReadBack,
};

use crate::document::{Passage, Phrase, call, code, phrase};

fn argument(argument: &Argument) -> Phrase {
    let declaration = code(bstr::join(" ", [&argument.type_name, &argument.name]));
    match argument.name.is_empty() {
        true => phrase!("argument {}", argument.index),
        false => phrase!("argument {} ({})", argument.index, declaration),
    }
}

fn launch(argument: &Argument, launch: u64) -> Phrase {
    let (kernel, call) = (code(&argument.kernel), call(argument.call));
    phrase!("kernel {}, its launch {}, {}", kernel, launch, call)
}

/// `kernel k as argument 2`
fn taker(used: &Argument) -> Phrase {
    phrase!("kernel {} as {}", code(&used.kernel), argument(used))
}

fn extent(difference: &Mismatch) -> String {
    let total = count(difference.total, &difference.element);
    let mut text = format!("{} of {total} differ", difference.count);
    let (nans, infinities) = (difference.nans, difference.infinities);
    for (number, what) in [(nans, "NaN"), (infinities, "infinite")] {
        if number > 0 {
            text += &format!("; {number} {what} on one side only");
        }
    }
    text
}

pub fn wrong_result(out: &mut Passage, wrong: &WrongReadBack) {
    let (it, read) = (&wrong.difference, call(wrong.call));
    let out = out.line(phrase!("{} {}: results differ", read, &wrong.function));
    let values = format!("{} here, and was {}", it.found, it.expected);
    out.line(format!("index {} is {values}; {}", it.index, extent(it)));
    if let Some(used) = &wrong.last_used_as {
        let (taker, launch) = (taker(used), call(used.call));
        out.line(phrase!("last given to {}, in {}", taker, launch));
    }
}

pub fn first_nan<'a>(out: &'a mut Passage, nan: &FirstNan) -> &'a mut Passage {
    let inputs = match nan.from_finite_inputs {
        true => "from finite inputs",
        false => "but its inputs already held a NaN or an infinity",
    };
    let out = out.line(phrase!("First NaN: {}", launch(&nan.argument, nan.launch)));
    let (nans, index) = (count(nan.count, "NaN"), nan.element);
    let what = format!("{nans}, the first at index {index}, {inputs}");
    out.line(phrase!("{} gets {}", argument(&nan.argument), what));
    out
}

pub fn host_nan(out: &mut Passage, nan: &HostNan) {
    let (call, function, index) = (nan.call, &nan.function, nan.element);
    let out = out.line(format!("A NaN comes from the host: call {call} {function} writes it at index {index}, and no earlier read-back held one"));
    let taker = taker(&nan.last_used_as);
    out.line(phrase!("that memory was given to {}", taker));
}

/// `sides` names where the two values come from.
pub fn parting<'a>(
    out: &'a mut Passage,
    parting: &Divergence,
    sides: [&str; 2],
) -> &'a mut Passage {
    values(out, "differs on equal inputs", parting, sides)
}

pub fn unrepeatable<'a>(out: &'a mut Passage, parting: &Divergence) -> &'a mut Passage {
    let sides = ["in one run", "in the next"];
    let out = values(out, "is not repeatable", parting, sides);
    out.line("This is a race, a read of undefined memory, or an order that the kernel leaves open");
    out
}

fn values<'a>(
    out: &'a mut Passage,
    how: &str,
    at: &Divergence,
    [a, b]: [&str; 2],
) -> &'a mut Passage {
    let (it, launch) = (&at.difference, launch(&at.argument, at.launch));
    let out = out.line(phrase!("First launch that {}: {}", how, launch));
    let values = format!("index {}: {} {a}, {} {b}", it.index, it.expected, it.found);
    out.line(phrase!("{}, {}", argument(&at.argument), values));
    out.line(extent(it));
    out
}

pub fn read_backs(out: &mut Passage, counts: &ReadBacks) {
    let unwritten = "different only in bytes that were never written";
    let parts = [
        (counts.equal, "equal"),
        (counts.within_tolerance, "within tolerance"),
        (counts.unwritten, unwritten),
        (counts.noisy, "different between two runs here too"),
        (counts.different, "different"),
        (counts.unjudged, "cannot be judged"),
    ];
    let parts = parts.iter().filter(|(number, _)| *number > 0);
    let parts = Vec::from_iter(parts.map(|(number, what)| format!("{number} {what}")));
    let total = count(counts.total(), "read-back");
    if !parts.is_empty() {
        out.line(format!("{total}: {}", parts.join(", ")));
    }
}
