use crate::rules::prelude::*;

rule! {
    "vendor-option": "Another vendor's option",
    explain: "It is blamed, and the platform is not that vendor's",
    repair(Removal): "Remove it",
}

/// The name in a vendor's platform, and the beginnings of options that only its compiler takes.
const VENDORS: [(&str, &[&str]); 5] = [
    ("NVIDIA", &["-cl-nv-", "-nv-"]),
    ("Intel", &["-cl-intel-", "-ze-"]),
    ("AMD", &["-fbin-", "-fno-bin-", "-fuse-native", "-legacy"]),
    ("Qualcomm", &["-qcom-"]),
    ("Arm", &["-cl-arm-", "-fkernel-"]),
];

/// The option, its vendor, and how it is blamed.
fn foreign<'a>(facts: &'a FailedBuild) -> Option<(&'a Item, &'static str, String)> {
    facts.options.items.iter().find_map(|item| {
        let fits = |start: &&str| item.text.starts_with_str(start);
        let (vendor, _) = VENDORS.iter().find(|it| it.1.iter().any(fits))?;
        let blame = facts.blame(&item.text)?;
        (!facts.is_driver_of(vendor)).then_some((item, *vendor, blame))
    })
}

fn explain(facts: &FailedBuild) -> Option<Explanation> {
    let (item, vendor, blame) = foreign(facts)?;
    let option = cite(&item.text);
    explanation!(
        "{option} is an option of {vendor}'s compiler, and this is another vendor's driver.",
        "{blame}",
        "Pass it on {vendor}'s platform only.",
    )
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    facts.without(foreign(facts)?.0).alone()
}
