//! The AnalysisRun that the controller would make of an analysis and its templates.

use std::{collections::HashSet, time::Duration};

use super::{Analysis, Arguments, Metric, MetricPattern, Schedule, Template, TemplateRef};
use crate::model::{App, Key, Kind, Place, Rollout};

#[derive(Clone, Debug)]
pub struct AnalysisRun {
    /// What the Rollout asks for.
    pub analysis: Analysis,
    /// The templates that the input has, nested ones too, each once and in the controller's order.
    pub templates: Vec<Template>,
    /// The templates that the input lacks, or that cannot be read.
    pub outside: Vec<TemplateRef>,
    /// Where a template names one that it is itself nested in.
    pub cycle: Option<Place>,
    pub arguments: Arguments,
    pub metrics: Vec<Metric>,
}

impl AnalysisRun {
    pub fn new(analysis: Analysis, rollout: &Rollout, app: &App) -> AnalysisRun {
        let mut run = AnalysisRun {
            analysis,
            templates: Vec::new(),
            outside: Vec::new(),
            cycle: None,
            arguments: Arguments::default(),
            metrics: Vec::new(),
        };
        run.find_templates(rollout.key(), app);
        let declared = run
            .templates
            .iter()
            .flat_map(|template| &template.spec.args);
        run.arguments = Arguments::merge(declared, &run.analysis.args, rollout);
        run.metrics = run.resolve_metrics();
        run
    }

    /// Walks the nested templates depth first, on a stack of its own, as a chain may be long.
    fn find_templates(&mut self, rollout: &Key, app: &App) {
        enum Visit {
            Enter(TemplateRef, Option<Place>),
            Leave(TemplateRef),
        }
        let named = self.analysis.templates.iter().rev();
        let mut stack: Vec<_> = named.map(|name| Visit::Enter(name.clone(), None)).collect();
        let mut seen = HashSet::new();
        let mut open = HashSet::new();
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Leave(name) => {
                    open.remove(&name);
                }
                Visit::Enter(name, place) if open.contains(&name) => self.cycle = place,
                Visit::Enter(name, _) if !seen.insert(name.clone()) => {}
                Visit::Enter(name, _) => {
                    let Some(Ok(template)) = name.find(rollout, app).map(Template::read) else {
                        self.outside.push(name);
                        continue;
                    };
                    open.insert(name.clone());
                    stack.push(Visit::Leave(name));
                    for (index, nested) in template.spec.templates.iter().enumerate().rev() {
                        let place = template.object.place("spec.templates").index(index);
                        stack.push(Visit::Enter(nested.clone(), Some(place)));
                    }
                    self.templates.push(template);
                }
            }
        }
        self.templates
            .sort_by_key(|template| template.object.key.kind == Kind::CLUSTER_TEMPLATE);
    }

    fn resolve_metrics(&self) -> Vec<Metric> {
        let of_templates = self.templates.iter().flat_map(|one| &one.spec.dry_run);
        let patterns = self.analysis.dry_run.iter().chain(of_templates);
        let dry_runs: Vec<_> = patterns.map(MetricPattern::matcher).collect();
        let printable = self.arguments.without_secrets();
        let mut metrics = Vec::new();
        for template in &self.templates {
            for (index, written) in template.spec.metrics.iter().enumerate() {
                let spec = written.with(&self.arguments);
                metrics.push(Metric {
                    schedule: Schedule::of(&spec),
                    is_dry_run: dry_runs.iter().any(|matches| matches(&spec.name)),
                    spec,
                    shown: written.with(&printable),
                    template: template.object.clone(),
                    index,
                });
            }
        }
        metrics
    }

    /// Whether the input has every template.
    pub fn is_whole(&self) -> bool {
        self.outside.is_empty()
    }

    /// The least time in which the metrics that have an end all pass.
    pub fn least_time(&self) -> Duration {
        let times = self.metrics.iter().filter_map(Metric::passes_after);
        times.max().unwrap_or_default()
    }

    /// When a run whose measurements all succeed is over. None if it is not known to end.
    pub fn ends_after(&self) -> Option<Duration> {
        let ends = |metric: &Metric| metric.schedule.and_then(|one| one.passes_after()).is_some();
        (self.is_whole() && self.metrics.iter().all(ends)).then(|| self.least_time())
    }

    /// How soon the run can abort the rollout. A template outside the input may do so at once.
    pub fn earliest_abort(&self) -> Option<Duration> {
        if !self.is_whole() {
            return Some(Duration::ZERO);
        }
        let times = self.metrics.iter().map(|metric| metric.abort().earliest());
        times.flatten().min()
    }

    /// A line for each metric, and for each template that the input lacks.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let outside = self.outside.iter().map(|template| {
            format!(
                "{}: its template is not in the input",
                template.template_name
            )
        });
        self.metrics.iter().map(Metric::to_string).chain(outside)
    }
}
