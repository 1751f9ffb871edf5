use bstr::BString;

use super::discover::Discovery;
use super::texts::Text::{self, *};

/// Scrubs the texts as those of one trace from another machine.
#[track_caller]
fn assert_scrubs(texts: &[(Text, &str, &str)]) {
    let mut discovery = Discovery::default();
    texts
        .iter()
        .for_each(|(kind, text, _)| discovery.look_at(*kind, text.as_bytes()));
    let mut names = discovery.finish().unwrap();
    texts
        .iter()
        .for_each(|(kind, text, _)| names.look_at(*kind, text.as_bytes()));
    for (kind, text, expected) in texts {
        assert_eq!(
            names.replace(*kind, text.as_bytes()),
            BString::from(*expected)
        );
    }
}

#[test]
fn a_name_from_a_home_folder_goes_everywhere() {
    assert_scrubs(&[
        (Path, "/gpfs/homes/k/kwame/run", "/gpfs/homes/k/user/run"),
        (
            Options,
            "-I/scratch/kwame -Ikwame/k -DBY=kwame",
            "-I/scratch/user -Iuser/k -DBY=user",
        ),
        (
            Prose,
            "/tmp/pytest-of-kwame/a.cl:1: error",
            "/tmp/pytest-of-user/a.cl:1: error",
        ),
        (
            Source,
            "// Kwame\n#include <kwame/a.h>\nint kwames;",
            "// user\n#include <user/a.h>\nint kwames;",
        ),
    ]);
}

#[test]
fn each_home_has_its_own_alias() {
    assert_scrubs(&[(
        Options,
        "-I/home/kwame -I /Users/ines/k",
        "-I/home/user -I /Users/user2/k",
    )]);
    assert_scrubs(&[(
        Options,
        "-I/home/ines -I/home/user",
        "-I/home/user -I/home/user2",
    )]);
    assert_scrubs(&[(Path, "/Users/Shared/k", "/Users/Shared/k")]);
}

#[test]
fn spaces_quotes_and_accents_stay() {
    assert_scrubs(&[
        (Path, r"C:\Users\José O'Neil", r"C:\Users\useré user2'user3"),
        (
            Options,
            r#"-I"c:/users/josé o'neil/k"  -I\\vault7\k"#,
            r#"-I"c:/users/useré user2'user3/k"  -I\\user4\k"#,
        ),
        (
            Source,
            r#"#include "C:\\Users\\José O'Neil\\a.h""#,
            r#"#include "C:\\Users\\useré user2'user3\\a.h""#,
        ),
    ]);
    assert_scrubs(&[
        (
            Options,
            r"-I/Users/Li\ Wei/k -DX",
            r"-I/Users/user\ user2/k -DX",
        ),
        (Prose, "no such file: 'Wei/k'", "no such file: 'user2/k'"),
    ]);
}

#[test]
fn code_that_uses_the_name_is_left_alone() {
    let code =
        "int root = a /root/2 + b/home/int;\n#define HALF(x) (x)/root/2\n#include \"root/a.h\"\n";
    assert_scrubs(&[
        (Path, "/root/app/root", "/user/app/root"),
        (Options, "-I/home/int -DT=int", "-I/home/user2 -DT=int"),
        (Source, code, code),
        (
            Source,
            "#define K /root/k\n#include </home/int/a.h>",
            "#define K /user/k\n#include </home/user2/a.h>",
        ),
        (
            Prose,
            "/root/a.h: 'root' is no 'int'",
            "/user/a.h: 'root' is no 'int'",
        ),
    ]);
    assert_scrubs(&[
        (Path, "/home/theta", "/home/user"),
        (
            Options,
            "-I/scratch/theta-1 -Dtheta=2",
            "-I/scratch/user-1 -Dtheta=2",
        ),
        (Source, "float x = y/theta;", "float x = y/theta;"),
    ]);
}

#[test]
fn a_driver_keeps_its_name() {
    assert_scrubs(&[
        (Path, "/home/nvidia", "/home/user"),
        (Name, "NVIDIA CUDA", "NVIDIA CUDA"),
    ]);
}

#[test]
fn a_name_goes_from_inside_a_longer_word_of_a_path() {
    assert_scrubs(&[
        (Path, "/home/kwame/oldKwameRuns", "/home/user/olduserRuns"),
        (
            Options,
            "-I/scratch/kwame2024 -Ikwamelib -DDIR=bykwame",
            "-I/scratch/user2024 -Iuserlib -DDIR=byuser",
        ),
        (
            Source,
            "#include \"kwamedefs.h\"\n#include S(DIR/a.h)",
            "#include \"userdefs.h\"\n#include S(DIR/a.h)",
        ),
        (Prose, "/x/bykwame/a.h:1: error", "/x/byuser/a.h:1: error"),
    ]);
}

#[test]
fn a_longer_word_stays_where_it_is_no_path() {
    assert_scrubs(&[
        (
            Path,
            "/home/ted/expected/nested",
            "/home/user/expecuser/nesuser",
        ),
        (Options, "-DSORTED -DN=nested", "-DSORTED -DN=nested"),
        (Source, "int nested = a/rated.x;", "int nested = a/rated.x;"),
        (
            Prose,
            "expected ';' after 'nested'",
            "expected ';' after 'nested'",
        ),
    ]);
    assert_scrubs(&[(Path, "/home/max/maxwell", "/home/user/maxwell")]);
}
