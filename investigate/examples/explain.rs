// Prints why a trace failed, and replays it on each device here.

use clrr_investigate::{Analysis, Choice, Investigation, Scope, Silent, Summary, Trace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    clrr_investigate::serve_if_worker();
    let path: std::path::PathBuf = std::env::args_os().nth(1).ok_or("name a trace")?.into();
    let trace = Trace::open(&path)?;
    let analysis = Analysis::of(&trace)?;

    for failure in Summary::of(&analysis, &path)?.failures {
        let aside = if failure.bearing.matters {
            ""
        } else {
            " (allowed for)"
        };
        println!("call {}: {}{aside}", failure.call, failure.headline());
        for cause in failure.causes {
            println!("  {} {}", cause.claim, cause.advice);
        }
    }

    let choice = Choice {
        all: true,
        ..Choice::default()
    };
    let investigation = Investigation::new(&analysis, &path);
    let targets = choice.targets(&analysis, &Silent)?;
    for replayed in investigation.replay(&targets, &Scope::default())?.devices {
        println!("{}: {:?}", replayed.device, replayed.conclusion);
    }
    Ok(())
}
