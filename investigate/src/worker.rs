//! Being one of the processes that an investigation starts.

use std::process::exit;

/// Does not return if this program was started as a worker.
pub fn serve_if_worker() {
    let words: Vec<_> = std::env::args_os().skip(1).take(3).collect();
    let served = match &words.iter().map(|it| it.to_str()).collect::<Vec<_>>()[..] {
        [Some("worker")] => clrr_replay::keep(),
        [Some("worker"), Some("--in-driver")] => clrr_replay::work(),
        [Some("worker"), Some("--census")] => clrr_replay::take_census(),
        _ => return,
    };
    if let Err(error) = served {
        eprintln!("clrr: {error}");
        exit(2);
    }
    exit(0);
}
