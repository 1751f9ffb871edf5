use crate::rules::prelude::*;

rule! {
    "several-options": "Options that each cause the failure alone",
    repair(LastResort): "Remove as few flags and `-D` switches as will do",
}

fn repair(facts: &FailedBuild) -> Option<Vec<Fix>> {
    let remove_all = |is_removable: fn(&Item) -> bool| {
        let (job, slot, mut items) = (facts.job.clone(), facts.slot, facts.options.items.clone());
        items.retain(is_removable);
        Fix::of_parts(items.len(), move |chosen| {
            let chosen: Vec<&Item> = chosen.iter().map(|&at| &items[at]).collect();
            removal(&job, slot, &chosen)
        })
    };
    let is_flag = |item: &Item| item.flag_and_argument().is_none();
    Some(vec![remove_all(is_flag), remove_all(Item::is_switch)])
}
