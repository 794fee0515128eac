//! The route steps that a hold must run again, to have the managed routes of its frame.

use crate::{
    forecast::{Forecast, RolloutPlan},
    model::RouteChange,
    timeline::Op,
};

/// A step's index, and the change that it makes.
type Change<'a> = (usize, RouteChange<'a>);

/// Each is a step's index and the field of that step. The routers say whether the changes that were
/// overtaken may be left out, as one route can also evict another.
pub fn in_force(
    plan: &RolloutPlan,
    step: usize,
    forecast: &Forecast,
) -> Vec<(usize, &'static str)> {
    let routed = routed_steps(plan, step);
    let all = || {
        let of_step = |&index: &usize| {
            plan.rollout.steps()[index]
                .routes()
                .map(move |one| (index, one))
        };
        routed.iter().flat_map(of_step)
    };
    let last = last_of_each(all());
    let mut kept = Vec::from_iter(last.iter().map(|(index, _)| *index));
    kept.dedup();
    let written = |steps| forecast.with_routes_of(plan, steps);
    let is_enough = kept == routed || written(&kept).same_as(&written(&routed));
    let changes = if is_enough { last } else { all().collect() };
    let each = changes.into_iter();
    each.map(|(index, change)| (index, change.field)).collect()
}

/// The steps whose routes the controller has written by the end of a step, since it last removed
/// them all.
fn routed_steps(plan: &RolloutPlan, step: usize) -> Vec<usize> {
    let mut routed = Vec::new();
    for call in plan
        .promote
        .iter()
        .take(step + 2)
        .flat_map(|moment| &moment.calls)
    {
        match call.op {
            Op::RemoveManagedRoutes => routed.clear(),
            Op::SetRoutes { step, .. } if routed.last() != Some(&step) => routed.push(step),
            _ => {}
        }
    }
    routed
}

fn last_of_each<'a>(changes: impl Iterator<Item = Change<'a>>) -> Vec<Change<'a>> {
    let mut last = Vec::<Change>::new();
    for (index, change) in changes {
        // A removal stays behind another route, since a router may remove that one with it.
        let mut follows_other = false;
        last.retain(|(_, earlier)| {
            let is_other = earlier.name != change.name;
            follows_other |= is_other && earlier.sets;
            is_other || follows_other && !earlier.sets
        });
        last.push((index, change));
    }
    last
}
