//! What holds for every command: help, flags, colour, closed pipes and wrong calls.

use crate::support::*;

/// Everything that prints, with its exit status on [`failed_build`]'s traces.
const PRINTING: [(&str, i32); 19] = [
    ("show bad.cltrace", 0),
    ("show bad.cltrace --json", 0),
    ("dump bad.cltrace", 0),
    ("dump bad.cltrace --json", 0),
    ("dump bad.cltrace --stats", 0),
    ("diff good.cltrace bad.cltrace --exit-code", 1),
    ("diff good.cltrace bad.cltrace --exit-code --json", 1),
    ("replay bad.cltrace", 1),
    ("bisect good.cltrace -f -o out", 1),
    ("bisect bad.cltrace -f -o out", 0),
    ("devices", 0),
    ("env", 0),
    ("scrub bad.cltrace -f -o public.cltrace", 0),
    ("export bad.cltrace --as markdown", 0),
    ("export bad.cltrace --as files -f -o files", 0),
    ("completions bash", 0),
    ("man", 0),
    ("--help", 0),
    ("replay --help", 0),
];

fn failed_build() -> Scratch {
    let dir = Scratch::new();
    copy_folder(&repo("tests/programs/heat"), &dir.path("kernels"));
    for (trace, rate, status) in [("good.cltrace", "0.25", 0), ("bad.cltrace", "0,25", 1)] {
        let heat = dir.record(trace, program("heat")).arg(rate);
        heat.on(Driver::Oclgrind).run().exits(status);
    }
    dir
}

fn commands(dir: &Scratch) -> Vec<String> {
    let help = dir.clrr("--help").run().exits(0).stdout;
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows = rows.take_while(|row| !row.is_empty());
    let names = rows.filter_map(|row| row[2..].split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    names.map(String::from).collect()
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let dir = failed_build();
    // A pipe whose only reader has gone before clrr starts.
    let script = r#"rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; exec "$@" >&4"#;
    let files = ["html", "perfetto"].map(|form| format!("export bad.cltrace --as {form}"));
    for (words, status) in PRINTING
        .into_iter()
        .chain(files.iter().map(|it| (&it[..], 0)))
    {
        let closed = dir.clrr(words).under(["sh", "-c", script, "sh"]);
        let run = closed.on(Driver::Oclgrind).run().exits(status);
        assert_eq!(run.stderr, "", "{run}");
    }
}

#[test]
fn colour_needs_a_terminal_and_no_no_color() {
    let dir = failed_build();
    let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    let on_terminal = |words: &str| {
        let script =
            dir.command("script")
                .args(["-qec", &format!("\"$CLRR\" {words}"), "/dev/null"]);
        let script = script.env("CLRR", CLRR).env("TERM", "xterm");
        script.env_remove("NO_COLOR").on(Driver::Oclgrind)
    };
    assert!(colour.is_match(&on_terminal("show bad.cltrace").run().stdout));
    for (words, status) in PRINTING {
        let run = on_terminal(words).env("NO_COLOR", "1").run().exits(status);
        assert!(!colour.is_match(&run.stdout), "{run}");
        let piped = dir.clrr(words).on(Driver::Oclgrind).run().exits(status);
        piped.stdout_lacks("\x1b").stderr_lacks("\x1b");
    }
}

#[test]
fn a_narrow_terminal_loses_no_words_of_a_cause_or_of_what_a_trace_holds() {
    let dir = Scratch::new();
    let record = dir
        .record("t.cltrace", program("mistakes"))
        .arg("kernel-name");
    record.on(Driver::Oclgrind).run();
    let narrow = dir.command("script").arg("-qec");
    let narrow = narrow.args([r#"stty cols 60; "$CLRR" show t.cltrace"#, "/dev/null"]);
    let narrow = narrow.env("CLRR", CLRR).env("NO_COLOR", "1").run().stdout;
    let wide = dir.clrr("show t.cltrace").run().stdout;
    let words = |screen: &str, from: &str, to: &str| -> String {
        let part = screen.split_once(from).unwrap().1.split(to).next();
        part.unwrap().split_whitespace().collect()
    };
    assert_ne!(narrow.lines().count(), wide.lines().count());
    for (from, to) in [("Likely cause", "Next"), ("Contains", "SVM")] {
        assert_eq!(words(&narrow, from, to), words(&wide, from, to));
    }
}

#[test]
fn every_command_is_in_the_manuals_and_names_its_flags_alike() {
    let dir = Scratch::new();
    let page = std::fs::read_to_string(repo("docs/commands.md")).unwrap();
    let manual = dir.clrr("man").run().exits(0).stdout;
    let completions = dir.clrr("completions bash").run().exits(0).stdout;
    let commands = commands(&dir);
    assert!(commands.len() >= 14, "{commands:?}");
    for name in commands {
        assert!(page.contains(&format!("`clrr {name}")), "{name}");
        assert!(manual.contains(&format!("CLRR {}", name.to_uppercase())));
        assert!(completions.contains(&format!("clrr,{name})")), "{name}");
        let help = dir.clrr(&name).arg("-h").run().exits(0).stdout;
        for flag in ["-f, --force", "-o, --output", "-v, --verbose"] {
            let (short, long) = flag.split_once(' ').unwrap();
            let has = |part| help.contains(&format!(" {part}"));
            assert_eq!(has(short), has(flag), "{help}");
            assert_eq!(has(long), has(short), "{help}");
        }
    }
}

#[test]
fn each_field_of_the_json_is_documented() {
    let dir = failed_build();
    let page = std::fs::read_to_string(repo("docs/commands.md")).unwrap();
    for words in [
        "show bad.cltrace",
        "dump bad.cltrace --call 1 --name clGetPlatformIDs --stats",
        "diff good.cltrace bad.cltrace",
        "replay bad.cltrace",
        "bisect bad.cltrace -o out",
        "scrub bad.cltrace -o public.cltrace",
    ] {
        let json = dir
            .clrr(words)
            .arg("--json")
            .on(Driver::Oclgrind)
            .run()
            .json();
        for field in json.as_object().unwrap().keys() {
            assert!(page.contains(&format!("`{field}`")), "{words}: {field}");
        }
    }
}

#[test]
fn a_wrong_call_says_what_to_do() {
    let dir = failed_build();
    dir.write("bad.zip", "PK\x03\x04");
    dir.write("notes.txt", "");
    std::fs::copy(program("job"), dir.path("app")).unwrap();
    for (words, advice) in [
        ("bad.cltrace", "clrr show bad.cltrace"),
        ("./app", "clrr record -- ./app"),
        ("record new.cltrace -- ./app", "-o TRACE -- COMMAND"),
        ("record -- app", "write ./app"),
        ("record -- ./notes.txt", "chmod +x"),
        ("record A=1 ./app", "in front of clrr"),
        ("record -o kernels ./app", "is a folder"),
        ("env -o nowhere/t.cltrace", "there is no folder"),
        ("mimic ./app -- bad.cltrace", "mimic TRACE -- COMMAND"),
        ("mimic bad.cltrace --data ./app", "-o TRACE"),
        ("mimic bad.cltrace --device 7 ./app", "0  Oclgrind"),
        ("show ./app", "it is a program"),
        ("show bad", "try bad.cltrace"),
        ("show bad.zip", "unpack it"),
        ("show kernels", "it is a folder"),
        ("show -", "save it as a file"),
        ("replay bad.cltrace --icd notes.txt", "clrr devices"),
        ("replay bad.cltrace --call 999", "clrr dump"),
    ] {
        let run = dir.clrr(words).on(Driver::Oclgrind).run();
        run.exits(2).stderr_has(advice);
    }
    let run = dir.clrr("dump bad.cltrace --call 999").run();
    run.exits(0).stderr_has("nothing matches");
}

#[test]
fn mimic_chooses_a_device_by_index_and_says_when_it_has_none() {
    let dir = failed_build();
    let mimic = |words| dir.clrr(words).arg(program("job"));
    let run = mimic("mimic bad.cltrace --device 0")
        .on(Driver::Oclgrind)
        .run();
    run.exits(0).stdout_has("result: 42");
    let run = mimic("mimic bad.cltrace --device nope")
        .on(Driver::Oclgrind)
        .run();
    run.exits(1).stderr_has("--device matches no device");
    let run = dir
        .clrr("mimic good.cltrace")
        .arg(program("heat"))
        .arg("0.25")
        .run();
    run.exits(1).stderr_has("no local device");
}

#[test]
fn a_machine_without_a_driver_passes_on_one_that_has_it() {
    let dir = Scratch::new();
    dir.record("t", program("job")).run().exits(1);
    let run = dir.clrr("replay t").on(Driver::Oclgrind).run();
    run.exits(0).stdout_has("passes here");
}
