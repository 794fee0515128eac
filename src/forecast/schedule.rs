//! When a timeline meets each gate, on a run that takes the least time, and how much traffic the
//! new revision has by then.

use std::{ops::Range, time::Duration};

use crate::model::{Event, FrameName, Gate, GateKind};

pub struct Schedule<'a> {
    pub stages: Vec<Stage<'a>>,
    pub watch: Option<Watch<'a>>,
}

/// A frame with the gates that hold the rollout at it.
pub struct Stage<'a> {
    pub name: FrameName,
    /// The new revision's share of the traffic.
    pub share: Option<f64>,
    pub gates: Vec<&'a Gate>,
    pub begins: Duration,
    pub ends: Duration,
    /// An event comes while its frame is still waiting, and so cuts the gates short.
    pub is_passed: bool,
}

/// A background analysis, with the stages at which it may still run.
pub struct Watch<'a> {
    pub gate: &'a Gate,
    pub stages: Range<usize>,
}

/// The first gate that can stop a bad release.
pub struct FirstStop<'a> {
    pub frame: FrameName,
    pub gate: &'a Gate,
    /// The most traffic that the new revision has had by then.
    pub share: Option<f64>,
}

/// A background analysis that needs longer to fail than the stages that it watches last.
pub struct Outrun {
    pub needs: Duration,
    pub lasts: Duration,
}

impl<'a> Schedule<'a> {
    /// Each frame comes with the new revision's share at it.
    pub fn new(gates: &'a [Gate], frames: &[(FrameName, Option<f64>)]) -> Schedule<'a> {
        let mut stages = Vec::new();
        let mut clock = Duration::ZERO;
        for (index, &(name, share)) in frames.iter().enumerate() {
            let gates: Vec<_> = Gate::holding(gates, name).collect();
            let is_passed = !matches!(
                frames.get(index + 1),
                None | Some((FrameName::Round(..), _))
            );
            let begins = clock;
            for gate in gates.iter().filter(|_| is_passed) {
                clock = clock.saturating_add(gate.least_time);
            }
            stages.push(Stage {
                name,
                share,
                gates,
                begins,
                ends: clock,
                is_passed,
            });
        }
        let background = gates.iter().find(|gate| gate.kind == GateKind::Background);
        let watch = background.and_then(|gate| Watch::new(gate, &stages));
        Schedule { stages, watch }
    }

    /// None also where a stage may wait for longer than its least time.
    pub fn outrun(&self) -> Option<Outrun> {
        let watch = self.watch.as_ref()?;
        let watched = &self.stages[watch.stages.clone()];
        let mut gates = watched.iter().flat_map(|stage| &stage.gates);
        if !gates.all(|gate| gate.is_timed()) || watch.first_stop(&self.stages).is_some() {
            return None;
        }
        Some(Outrun {
            needs: watch.gate.earliest_stop()?,
            lasts: watched.last()?.ends - watched[0].begins,
        })
    }

    /// The first stage by which the background analysis is sure to have had the time to abort.
    pub fn background_stop(&self) -> Option<usize> {
        self.watch.as_ref()?.first_stop(&self.stages)
    }

    pub fn first_stop(&self) -> Option<FirstStop<'a>> {
        let watched = self.background_stop();
        // Before a sync, the share may be that of a revision which the sync replaces.
        let is_sync = |stage: &Stage| matches!(stage.name, FrameName::Round(Event::Sync, _));
        let since = self.stages.iter().position(is_sync).unwrap_or(0);
        let mut most = Some(0.0_f64);
        for (index, stage) in self.stages.iter().enumerate().skip(since) {
            most = most.zip(stage.share).map(|(most, share)| most.max(share));
            let mut gates = stage.gates.iter();
            let background = self.watch.as_ref().filter(|_| watched == Some(index));
            let own = gates.find(|gate| gate.earliest_stop().is_some()).copied();
            let Some(gate) = own.or(background.map(|watch| watch.gate)) else {
                continue;
            };
            return Some(FirstStop {
                frame: stage.name,
                gate,
                share: most,
            });
        }
        None
    }
}

impl<'a> Watch<'a> {
    /// The run ends with the last step, or earlier if all its metrics have a count.
    fn new(gate: &'a Gate, stages: &[Stage]) -> Option<Watch<'a>> {
        let is_watched = |stage: &Stage| match stage.name {
            FrameName::Step(_) => stage.name >= gate.frame,
            name => name == gate.frame,
        };
        let first = stages.iter().position(is_watched)?;
        let passes_after = gate.runs.first()?.ends_after().unwrap_or(Duration::MAX);
        // A bad release can keep it running for longer than a good one does.
        let lasts = passes_after.max(gate.earliest_stop().unwrap_or_default());
        let is_running =
            |stage: &&Stage| is_watched(stage) && stage.begins - stages[first].begins <= lasts;
        let count = stages[first..].iter().take_while(is_running).count();
        Some(Watch {
            gate,
            stages: first..first + count,
        })
    }

    /// The first stage that lasts until the run can abort.
    fn first_stop(&self, stages: &[Stage]) -> Option<usize> {
        let begins = stages[self.stages.start].begins;
        let mut watched = self.stages.clone();
        watched.find(|&index| self.gate.can_stop_within(stages[index].ends - begins))
    }
}
