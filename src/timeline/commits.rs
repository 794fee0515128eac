//! An update in which Git moves the traffic. Each frame is a commit, which the controller meets as
//! a Rollout with no router.

use super::{Call, Controller, Moment, Op, Revision, State, state::Written};
use crate::model::{Event, FrameName, Side};

/// What Git deploys for one frame.
pub struct Commit {
    pub frame: FrameName,
    pub weight: i32,
    /// That of the deployed Rollout, which only runs the pods.
    pub controller: Controller,
}

pub struct Commits {
    side: Side,
    /// From `initial` on, each with the state in which its controller rests.
    rests: Vec<(Commit, State)>,
}

impl Controller {
    /// The calls that give every router a weight, whatever the pods are.
    pub fn weight_calls(&self, weight: i32, side: Side) -> Vec<Call> {
        let hashes = Op::UpdateHash {
            canary: Revision::New,
            stable: Revision::Old,
            experiment: None,
        };
        let weight = Op::SetWeight {
            weight,
            side,
            experiment: None,
        };
        let routers = 0..self.routers.len();
        let calls = routers.flat_map(|router| [hashes, weight].map(|op| Call { router, op }));
        calls.collect()
    }
}

impl Commits {
    /// Makes each commit in turn, and returns the moments of the `source` Rollout. The new image
    /// comes with the first commit, after the frame `initial`.
    pub fn run(source: &Controller, commits: Vec<Commit>, side: Side) -> (Commits, Vec<Moment>) {
        let mut done = Commits {
            side,
            rests: Vec::new(),
        };
        let installed = commits[0].controller.install(side);
        let mut state = installed.state.clone();
        let mut moments = vec![done.shown(source, &commits[0], installed)];
        for commit in commits {
            let rest = commit.controller.commit(&state, commit.frame);
            state = rest.state.clone();
            let has_stalled = rest.stall.is_some();
            if rest.name != FrameName::Initial {
                moments.push(done.shown(source, &commit, rest));
            }
            if has_stalled {
                break;
            }
            done.rests.push((commit, state.clone()));
        }
        (done, moments)
    }

    /// The rounds after events at a frame. No event moves the weight.
    pub fn after(&self, source: &Controller, frame: FrameName, events: &[Event]) -> Vec<Moment> {
        let Some((commit, rest)) = self.rests.iter().find(|(one, _)| one.frame == frame) else {
            return Vec::new();
        };
        let mut state = rest.clone();
        let mut moments = Vec::new();
        for &event in events {
            for round in commit.controller.after(&state, event, |_| false) {
                state = round.state.clone();
                moments.push(self.shown(source, commit, round));
            }
        }
        moments
    }

    /// For how many seconds the old pods outlive the promotion, which the commit of `full` brings.
    pub fn old_pods_last(&self) -> Option<u64> {
        let [.., (_, before), (full, _), _] = &self.rests[..] else {
            return None;
        };
        let controller = (full.frame == FrameName::Full).then_some(&full.controller)?;
        let promoted = controller.just_promoted(&controller.committed(before))?;
        controller.old_pods_last(&promoted)
    }

    /// A moment of a commit's controller, with the Services and steps of the source, and Git's weight.
    fn shown(&self, source: &Controller, commit: &Commit, mut moment: Moment) -> Moment {
        let state = &mut moment.state;
        state.recast_services(&commit.controller.rollout, &source.rollout);
        state.side = self.side;
        state.progress.step = match commit.frame {
            _ if state.is_promoted() => source.rollout.steps().len(),
            FrameName::Step(index) if !state.is_aborted() => index,
            _ => 0,
        };
        state.written = Some(Written {
            weight: commit.weight,
            stable_weight: source.rollout.max_weight().wrapping_sub(commit.weight),
            canary: state.template,
            stable: state.stable.unwrap_or_default(),
            side: self.side,
            experiment: None,
        });
        moment.least_share = source.intended_share(state);
        moment.calls = source.weight_calls(commit.weight, self.side);
        moment
    }
}
