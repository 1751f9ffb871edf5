use super::{HOSTILE, record_hostile};
use crate::support::*;

/// Opens the page, runs `script` in it, and returns the text that the script returns.
fn in_browser(dir: &Scratch, script: &str) -> String {
    let probe = format!(
        "<script>document.documentElement.textContent = 'RESULT' + encodeURIComponent((() => {{
            const get = (id) => document.getElementById(id);
            const type = (id, text) => {{ get(id).value = text; get(id).dispatchEvent(new Event('input')); }};
            {script} }})()) + '|'</script>"
    );
    let page = dir.write("probed.html", dir.read("page.html") + &probe);
    let browser = ["/usr/bin/chromium", "/usr/bin/chromium-browser"]
        .into_iter()
        .find(|path| std::path::Path::new(path).exists());
    let run = dir
        .command(browser.unwrap_or("chromium"))
        .words("--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run --user-data-dir=profile --dump-dom")
        .arg(page)
        .run()
        .exits(0);
    let (_, result) = run
        .stdout
        .split_once(">RESULT")
        .unwrap_or_else(|| panic!("the script failed: {}", run.stderr));
    let mut parts = result.split('|').next().unwrap().split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    String::from_utf8(bytes).unwrap()
}

#[test]
fn markdown_names_the_device_the_error_the_cause_and_the_next_command() {
    let dir = Scratch::new();
    Case::named("missing-fp64")
        .record(&dir, "t.cltrace")
        .on(Driver::Rusticl)
        .run()
        .exits(1);
    let mut run = dir
        .clrr("export --as markdown")
        .arg(dir.path("t.cltrace"))
        .run()
        .exits(0);
    for text in [
        "## Failed: call 5: `clBuildProgram returned CL_BUILD_PROGRAM_FAILURE`",
        "| `llvmpipe",
        "### Build log",
        "### Likely cause",
        "cl_khr_fp64",
        "clrr replay t.cltrace",
    ] {
        run = run.stdout_has(text);
    }
}

#[test]
fn hostile_text_stays_inside_markdown_code() {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    let dir = Scratch::new();
    record_hostile(&dir);
    let report = dir
        .clrr("export t.cltrace --as markdown")
        .run()
        .exits(0)
        .stdout_lacks("\x1b")
        .stdout;
    let (mut is_code, mut quoted) = (false, 0);
    for event in Parser::new_ext(&report, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if is_code => quoted += text.matches(HOSTILE).count(),
            Event::Text(text) => assert!(!text.contains(['<', '@', '`']), "{text}\n{report}"),
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => {
                panic!("{event:?}\n{report}")
            }
            _ => {}
        }
    }
    assert!(quoted >= 3, "{report}");
}

#[test]
fn hostile_text_stays_text_on_the_page() {
    let dir = Scratch::new();
    record_hostile(&dir);
    dir.clrr("export t.cltrace --as html -o page.html")
        .run()
        .exits(0);
    let script = "return [document.images.length, document.title,
        ...['summary', 'source-lines', 'builds', 'call-lines'].map((id) => get(id).textContent)].join('\\0')";
    let result = in_browser(&dir, script);
    let parts: Vec<&str> = result.split('\0').collect();
    assert_eq!(parts[..2], ["0", "t.cltrace · clrr report"]);
    let until_backslash = HOSTILE.split('\\').next().unwrap();
    assert!(
        parts[2..].iter().all(|text| text.contains(until_backslash)),
        "{result}"
    );
    assert!(!result.contains('\x1b'));
}

#[test]
fn the_page_marks_the_error_and_compares_the_devices() {
    let dir = Scratch::new();
    copy_folder(&repo("tests/programs/heat"), &dir.path("kernels"));
    dir.record("t.cltrace", program("heat"))
        .arg("0,25")
        .on_five_platforms()
        .run()
        .exits(1);
    dir.clrr("export t.cltrace --as html -o page.html")
        .run()
        .exits(0);
    let script = "const all = (selector) => [...document.querySelectorAll(selector)];
        const shown = () => all('.answers tbody tr:not([hidden])').map((row) => row.firstChild.textContent);
        const differing = shown();
        type('device-search', 'half_fp_config');
        return [all('#source-lines .error mark')[0].textContent, all('#source-lines .message')[0].textContent.includes('error:'),
            all('.answers thead th').length - 1, differing.includes('CL_DEVICE_NAME'), differing.includes('CL_DEVICE_AVAILABLE'),
            shown(), all('.answers tr:not([hidden]) .refused')[0].textContent]";
    assert_eq!(
        in_browser(&dir, script),
        "RATE,true,4,true,false,CL_DEVICE_HALF_FP_CONFIG,CL_INVALID_VALUE"
    );
}

#[test]
fn a_long_trace_gives_a_small_page_that_says_what_it_leaves_out() {
    let dir = Scratch::new();
    let storm = compile("cc", "../../bench/callstorm", "callstorm", &["-lOpenCL"]);
    dir.record("t.cltrace", storm)
        .arg("100000")
        .on(Driver::Oclgrind)
        .run()
        .exits(0);
    dir.clrr("export t.cltrace --as html -o page.html")
        .run()
        .exits(0);
    assert!(dir.read("page.html").len() < 6_000_000);
    let script = "const list = get('call-lines'), drawn = list.querySelectorAll('.row').length;
        list.scrollTop = list.scrollHeight;
        list.dispatchEvent(new Event('scroll'));
        const last = list.querySelector('.row:last-child').textContent;
        type('call-search', 'CREATEkernel axpy');
        return [drawn, last, get('call-count').textContent, list.textContent, get('calls').querySelector('p').textContent].join('\\n')";
    let result = in_browser(&dir, script);
    let lines: Vec<&str> = result.lines().collect();
    assert_eq!((lines[0], lines[2]), ("60", "1 call"));
    assert!(
        lines[1].contains("clReleaseContext") && lines[3].contains("clCreateKernel"),
        "{result}"
    );
    assert!(
        lines[4].contains("lists 40,000 of 100,011 calls"),
        "{result}"
    );
}

#[test]
fn bisect_puts_its_results_on_the_page() {
    let dir = Scratch::new();
    copy_folder(&repo("tests/programs/heat"), &dir.path("kernels"));
    dir.record("t.cltrace", program("heat"))
        .arg("0,25")
        .on(Driver::Oclgrind)
        .run()
        .exits(1);
    let bisect = || {
        dir.clrr("bisect t.cltrace -o out --html")
            .on(Driver::Oclgrind)
    };
    bisect().arg("t.cltrace").run().exits(2);
    bisect().arg("out/page.html").run().exits(0);
    dir.write("page.html", dir.read("out/page.html"));
    let result = in_browser(
        &dir,
        "return get('findings').textContent + get('call-count').textContent",
    );
    for text in ["found a fix", "Reproducer", "-DRATE=0.25f", "6 calls"] {
        assert!(result.contains(text), "{result}");
    }
}

#[test]
fn replay_puts_its_verdicts_on_the_page() {
    let dir = Scratch::new();
    Case::named("missing-fp64")
        .record(&dir, "t.cltrace")
        .on(Driver::Rusticl)
        .run()
        .exits(1);
    let replay = || {
        dir.clrr("replay t.cltrace --html page.html")
            .icd(Driver::Rusticl)
            .icd(Driver::Oclgrind)
    };
    replay().run().exits(1);
    replay().run().exits(2).stderr_has("--force");
    let script =
        "return [...get('findings').querySelectorAll('h1, .tag')].map((node) => node.textContent)";
    assert_eq!(
        in_browser(&dir, script),
        "On 1 of 2 devices: fails,reproduced,fails,passes here,nothing fails"
    );
}
