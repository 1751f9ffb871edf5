//! Sentences about what kernels computed. None is yet safe for a terminal.

use clrr_analysis::words::count;
use clrr_replay::report::{
    Argument, Divergence, FirstNan, HostNan, Mismatch, ReadBacks, WrongReadBack,
};

fn argument(argument: &Argument) -> String {
    match argument.name.is_empty() {
        true => format!("argument {}", argument.index),
        false => format!(
            "argument {} ({} {})",
            argument.index, argument.type_name, argument.name
        ),
    }
}

fn launch(argument: &Argument, launch: u64) -> String {
    format!(
        "kernel {}, its launch {launch}, call {}",
        argument.kernel, argument.call
    )
}

fn extent(difference: &Mismatch) -> String {
    let total = count(difference.total, &difference.element);
    let mut text = format!("{} of {total} differ", difference.count);
    for (number, what) in [
        (difference.nans, "NaN"),
        (difference.infinities, "infinite"),
    ] {
        if number > 0 {
            text += &format!("; {number} {what} on one side only");
        }
    }
    text
}

pub fn wrong_result(wrong: &WrongReadBack) -> String {
    let Mismatch {
        index,
        expected,
        found,
        ..
    } = &wrong.difference;
    let mut text = format!(
        "call {} {}: results differ\n  index {index} is {found} here, and was {expected}; {}",
        wrong.call,
        wrong.function,
        extent(&wrong.difference)
    );
    if let Some(used) = &wrong.last_used_as {
        text += &format!(
            "\n  last given to kernel {} as {}, in call {}",
            used.kernel,
            argument(used),
            used.call
        );
    }
    text
}

pub fn first_nan(nan: &FirstNan) -> String {
    let inputs = match nan.from_finite_inputs {
        true => "from finite inputs",
        false => "but its inputs already held a NaN or an infinity",
    };
    format!(
        "First NaN: {}\n  {} gets {}, the first at index {}, {inputs}",
        launch(&nan.argument, nan.launch),
        argument(&nan.argument),
        count(nan.count, "NaN"),
        nan.element
    )
}

pub fn host_nan(nan: &HostNan) -> String {
    let used = &nan.last_used_as;
    format!(
        "A NaN comes from the host: call {} {} writes it at index {}, and no earlier read-back held one\n  that memory was given to kernel {} as {}",
        nan.call,
        nan.function,
        nan.element,
        used.kernel,
        argument(used)
    )
}

/// `sides` names where the two values come from.
pub fn parting(parting: &Divergence, sides: [&str; 2]) -> String {
    format!(
        "First launch that differs on equal inputs: {}",
        values(parting, sides)
    )
}

pub fn unrepeatable(parting: &Divergence) -> String {
    let values = values(parting, ["in one run", "in the next"]);
    format!(
        "First launch that is not repeatable: {values}\n  This is a race, a read of undefined memory, or an order that the kernel leaves open"
    )
}

fn values(parting: &Divergence, sides: [&str; 2]) -> String {
    let Mismatch {
        index,
        expected,
        found,
        ..
    } = &parting.difference;
    format!(
        "{}\n  {}, index {index}: {expected} {}, {found} {}\n  {}",
        launch(&parting.argument, parting.launch),
        argument(&parting.argument),
        sides[0],
        sides[1],
        extent(&parting.difference)
    )
}

pub fn read_backs(counts: &ReadBacks) -> String {
    let parts = [
        (counts.equal, "equal"),
        (counts.within_tolerance, "within tolerance"),
        (
            counts.unwritten,
            "different only in bytes that were never written",
        ),
        (counts.noisy, "different between two runs here too"),
        (counts.different, "different"),
        (counts.unjudged, "cannot be judged"),
    ];
    let parts = parts.iter().filter(|(number, _)| *number > 0);
    let parts: Vec<_> = parts
        .map(|(number, what)| format!("{number} {what}"))
        .collect();
    format!(
        "{}: {}",
        count(counts.total(), "read-back"),
        parts.join(", ")
    )
}
