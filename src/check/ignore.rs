//! The annotation `rollcast/ignore`, on the object that a finding points to or on its Rollout.

use std::{collections::HashSet, sync::Arc};

use super::Finding;
use crate::model::{App, Rule, annotation};

pub fn by_annotation(app: &App, findings: &mut Vec<Finding>) {
    let (mut by_key, mut by_place) = (HashSet::new(), HashSet::new());
    for object in &app.objects {
        let listed = annotation::entries(object.annotation(annotation::IGNORE).unwrap_or_default());
        for rule in listed.filter_map(|id| id.parse::<Rule>().ok()) {
            by_key.insert((&object.key, rule));
            // A place names an object of a `List` by the first two steps of its path.
            by_place.insert((
                Arc::as_ptr(&object.origin.document),
                &object.origin.path[..],
                rule,
            ));
        }
    }
    findings.retain(
        |Finding {
             rule,
             problem,
             rollouts,
             ..
         }| {
            let is_on_object = problem.place.iter().any(|place| {
                let mut objects = [0, 2]
                    .into_iter()
                    .filter_map(|steps| place.path.get(..steps));
                objects.any(|path| by_place.contains(&(Arc::as_ptr(&place.document), path, *rule)))
            });
            !is_on_object
                && (rollouts.is_empty()
                    || rollouts.iter().any(|key| !by_key.contains(&(key, *rule))))
        },
    );
}
