//! What kernel arguments' types are made of.

use clrr_replay::compare::Element;
use clrr_replay::typedefs::Typedefs;
use clrr_source::Build;

#[test]
fn a_type_is_known_if_it_holds_one_kind_of_number() {
    let source = "typedef REAL real;\n#define index unsigned\ntypedef unsigned short id;\n\
            typedef struct { real x, y; float4 z; } point; struct pair { point a; const point b; };\n\
            typedef struct pair pair; typedef struct { int n; float x; } mixed; typedef loop loop;";
    let typedefs = Typedefs::of(&[Build::of(source, "-DREAL=float")]);
    let element = |name: &str| typedefs.element(name.as_bytes());
    for name in ["real*", "point *", "struct pair*", "pair*"] {
        assert_eq!(element(name), Element::named(b"float"), "{name}");
    }
    assert_eq!(element("id*"), Element::named(b"ushort"));
    assert_eq!(element("unsigned int*"), Element::named(b"uint"));
    assert_eq!((element("mixed*"), element("loop")), (None, None));
}

#[test]
fn a_type_is_not_guessed() {
    let source = "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n\
        typedef struct { global float *next; float x; } linked;\n\
        typedef struct { struct { int n; } inner; float x; } nested; typedef enum { A } choice;";
    let typedefs = Typedefs::of(&[Build::of(source, "")]);
    for name in ["real*", "linked*", "nested*", "choice*"] {
        assert_eq!(typedefs.element(name.as_bytes()), None, "{name}");
    }
}

#[test]
fn attributes_arrays_and_directives_hide_no_type() {
    let source = "typedef float __attribute__((aligned(16))) wide, row[4];\n\
        typedef struct __attribute__((packed)) {\n#ifdef W\nwide w;\n#endif\nrow r[2 * 2]; } cell;";
    let typedefs = Typedefs::of(&[Build::of(source, "")]);
    for name in ["wide*", "row*", "cell*"] {
        assert_eq!(
            typedefs.element(name.as_bytes()),
            Element::named(b"float"),
            "{name}"
        );
    }
}
