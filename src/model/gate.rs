//! Gates: all that can stop or delay a Rollout on its way to promotion.

use std::{fmt, time::Duration};

use serde::{Serialize, Serializer};

use super::{
    App, BlueGreen, Canary, FrameName, PauseEnd, Rollout, Strategy,
    analysis::{Analysis, AnalysisRun},
    duration,
    json::Json,
    step::{Experiment, StepKind},
    words,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GateKind {
    /// A pause that ends by itself.
    Pause,
    /// A pause that ends when someone promotes.
    Person,
    Analysis,
    /// An analysis that runs beside the steps, and holds none of them up.
    Background,
    Experiment,
    Plugin,
}

impl GateKind {
    /// Whether the rollout stays at the gate's frame until the gate is passed.
    pub fn holds(self) -> bool {
        self != GateKind::Background
    }

    /// Whether the gate can fail, and does not just wait.
    pub fn is_test(self) -> bool {
        !matches!(self, GateKind::Pause | GateKind::Person)
    }
}

impl fmt::Display for GateKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            GateKind::Pause => "pause",
            GateKind::Person => "person",
            GateKind::Analysis => "analysis",
            GateKind::Background => "background",
            GateKind::Experiment => "experiment",
            GateKind::Plugin => "plugin",
        })
    }
}

impl Serialize for GateKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What can stop a bad release.
#[derive(Clone, Copy)]
pub enum Stopper {
    Person,
    Plugin,
    Analysis,
}

#[derive(Clone, Debug)]
pub struct Gate {
    pub kind: GateKind,
    /// The frame at which the gate begins.
    pub frame: FrameName,
    /// How long the gate holds the rollout at least.
    pub least_time: Duration,
    /// What it measures: one run for an analysis, and any number for an experiment.
    pub runs: Vec<AnalysisRun>,
    /// The name of a step's plugin.
    plugin: Option<String>,
    /// It is an experiment that no time and no analysis ends. A plan takes every analysis to pass;
    /// one that cannot is an error, which `check` finds among the Rollout's `sites`.
    is_endless: bool,
}

impl Rollout {
    /// The frames of an update as it is written, whether or not the controller gets through them.
    pub fn frames_as_written(&self) -> impl Iterator<Item = FrameName> {
        let last: &[_] = match self.strategy {
            Strategy::Canary(_) => &[FrameName::Full, FrameName::Promoted],
            Strategy::BlueGreen(_) => &[FrameName::Preview, FrameName::Active, FrameName::Promoted],
        };
        let steps = (0..self.steps().len()).map(FrameName::Step);
        steps.chain(last.iter().copied())
    }

    pub fn has_frame(&self, name: FrameName) -> bool {
        name == FrameName::Initial || self.frames_as_written().any(|own| own == name)
    }

    /// The gate that one kind of a step would be, if the step waited for it.
    pub fn gate_of(&self, kind: StepKind, step: usize, app: &App) -> Option<Gate> {
        Reader { rollout: self, app }.kind(kind, FrameName::Step(step))
    }

    /// The gates in the order in which they begin.
    pub fn gates(&self, app: &App) -> Vec<Gate> {
        let reader = Reader { rollout: self, app };
        match &self.strategy {
            Strategy::Canary(canary) => reader.canary(canary),
            Strategy::BlueGreen(blue_green) => reader.blue_green(blue_green),
        }
    }
}

impl Gate {
    fn new(kind: GateKind, frame: FrameName) -> Gate {
        Gate {
            kind,
            frame,
            least_time: Duration::ZERO,
            runs: Vec::new(),
            plugin: None,
            is_endless: false,
        }
    }

    fn pause(end: PauseEnd, frame: FrameName) -> Gate {
        match end {
            PauseEnd::Person => Gate::new(GateKind::Person, frame),
            PauseEnd::Seconds(seconds) => Gate {
                least_time: Duration::from_secs(seconds),
                ..Gate::new(GateKind::Pause, frame)
            },
        }
    }

    /// Those of a Rollout's gates that hold it at a frame.
    pub fn holding(gates: &[Gate], frame: FrameName) -> impl Iterator<Item = &Gate> {
        let first = gates.partition_point(|gate| gate.frame < frame);
        gates[first..]
            .iter()
            .take_while(move |gate| gate.frame == frame)
            .filter(|gate| gate.kind.holds())
    }

    /// The templates that the Rollout names here.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        let named = self.runs.iter().flat_map(|run| &run.analysis.templates);
        named.map(|template| template.template_name.as_str())
    }

    /// Whether only a promotion ends it.
    pub fn needs_person(&self) -> bool {
        self.kind == GateKind::Person || self.is_endless
    }

    /// Its kind to a reader, for whom an endless experiment is a wait for a person.
    pub fn shown_as(&self) -> GateKind {
        match self.needs_person() {
            true => GateKind::Person,
            false => self.kind,
        }
    }

    /// Each thing that can stop a bad release here, with how soon after the gate begins.
    pub fn stoppers(&self) -> impl Iterator<Item = (Stopper, Duration)> {
        let at_once = |stopper| (stopper, Duration::ZERO);
        let all = [
            self.needs_person().then_some(at_once(Stopper::Person)),
            (self.kind == GateKind::Plugin).then_some(at_once(Stopper::Plugin)),
            self.earliest_abort().map(|time| (Stopper::Analysis, time)),
        ];
        all.into_iter().flatten()
    }

    /// None if it lets every release by.
    pub fn earliest_stop(&self) -> Option<Duration> {
        self.stoppers().map(|(_, time)| time).min()
    }

    /// How soon one of its analyses can abort the rollout.
    pub fn earliest_abort(&self) -> Option<Duration> {
        self.runs
            .iter()
            .filter_map(AnalysisRun::earliest_abort)
            .min()
    }

    /// Whether the gate can stop a bad release that stays for this long.
    pub fn can_stop_within(&self, time: Duration) -> bool {
        self.earliest_stop()
            .is_some_and(|earliest| earliest.is_zero() || time > earliest)
    }

    /// Whether a good release passes it in a time that the manifests tell.
    pub fn is_timed(&self) -> bool {
        matches!(self.kind, GateKind::Pause | GateKind::Analysis)
            && self.runs.iter().all(|run| run.ends_after().is_some())
    }

    /// What the rollout waits for at the gate's frame, in a few words.
    pub fn waits_for(&self) -> Option<String> {
        let time = duration::spell(self.least_time.as_secs());
        Some(match self.kind {
            GateKind::Background => return None,
            GateKind::Pause => time,
            GateKind::Person => "a person".into(),
            GateKind::Analysis => words::list(self.templates()),
            GateKind::Experiment if self.is_endless => "a person".into(),
            GateKind::Experiment if self.least_time.is_zero() => "its analyses".into(),
            GateKind::Experiment => time,
            GateKind::Plugin => "the plugin".into(),
        })
    }

    /// What the gate does: a line for its wait, or for each metric that it measures.
    pub fn lines(&self) -> Vec<String> {
        let time = duration::spell(self.least_time.as_secs());
        let wait = match self.kind {
            GateKind::Pause => Some(format!("waits {time}")),
            GateKind::Person => Some("waits until someone promotes".into()),
            GateKind::Experiment if self.is_endless => {
                Some("runs an experiment until someone promotes".into())
            }
            GateKind::Experiment if self.least_time.is_zero() => Some("runs an experiment".into()),
            GateKind::Experiment => Some(format!("runs an experiment for {time}")),
            GateKind::Plugin => self.plugin.as_ref().map(|name| format!("waits for {name}")),
            GateKind::Analysis | GateKind::Background => None,
        };
        let metrics = self.runs.iter().flat_map(AnalysisRun::lines);
        wait.into_iter().chain(metrics).collect()
    }
}

struct Reader<'a> {
    rollout: &'a Rollout,
    app: &'a App,
}

impl Reader<'_> {
    fn canary(&self, canary: &Canary) -> Vec<Gate> {
        let mut gates: Vec<_> = self.background(canary).into_iter().collect();
        gates.extend((0..canary.steps.len()).filter_map(|index| self.step(index)));
        gates.sort_by_key(|gate| gate.frame);
        gates
    }

    fn background(&self, canary: &Canary) -> Option<Gate> {
        let analysis = canary.background()?;
        let frame = canary.background_start()?;
        Some(Gate {
            runs: vec![AnalysisRun::new(analysis.clone(), self.rollout, self.app)],
            ..Gate::new(GateKind::Background, frame)
        })
    }

    fn step(&self, index: usize) -> Option<Gate> {
        self.kind(
            self.rollout.steps()[index].deciding_kind()?,
            FrameName::Step(index),
        )
    }

    fn kind(&self, kind: StepKind, frame: FrameName) -> Option<Gate> {
        Some(match kind {
            StepKind::Pause(pause) => Gate::pause(pause.end(), frame),
            StepKind::Experiment(experiment) => self.experiment(experiment, frame),
            StepKind::Analysis(analysis) => self.analysis(analysis, frame)?,
            StepKind::Plugin(plugin) => Gate {
                plugin: Some(plugin["name"].text().into()),
                ..Gate::new(GateKind::Plugin, frame)
            },
            StepKind::Resize | StepKind::Route => return None,
        })
    }

    /// One with no template never runs. The timeline stalls there.
    fn analysis(&self, analysis: &Analysis, frame: FrameName) -> Option<Gate> {
        let run = AnalysisRun::new(analysis.clone(), self.rollout, self.app);
        analysis.has_templates().then(|| Gate {
            least_time: run.least_time(),
            runs: vec![run],
            ..Gate::new(GateKind::Analysis, frame)
        })
    }

    fn experiment(&self, experiment: &Experiment, frame: FrameName) -> Gate {
        let run = |entry| AnalysisRun::new(experiment.analysis(entry), self.rollout, self.app);
        let runs: Vec<_> = experiment.analyses.iter().map(run).collect();
        let least_time = if experiment.is_ended_by_analyses() {
            let entries = experiment.analyses.iter().zip(&runs);
            let required = entries.filter(|(entry, _)| entry.required_for_completion);
            required.map(|(_, run)| run.least_time()).max()
        } else {
            experiment.written_time().and_then(duration::parse)
        };
        Gate {
            least_time: least_time.unwrap_or_default(),
            is_endless: least_time.is_none(),
            runs,
            ..Gate::new(GateKind::Experiment, frame)
        }
    }

    /// The pause begins only when the analysis before promotion has passed.
    fn blue_green(&self, blue_green: &BlueGreen) -> Vec<Gate> {
        let analyses = blue_green.analyses();
        let analyses = analyses.filter_map(|(_, frame, analysis)| self.analysis(analysis, frame));
        let pause = blue_green
            .pause_end()
            .map(|end| Gate::pause(end, FrameName::Preview));
        let mut gates: Vec<_> = analyses.chain(pause).collect();
        gates.sort_by_key(|gate| gate.frame);
        gates
    }
}
