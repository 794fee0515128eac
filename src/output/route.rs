//! Where one request goes in each frame, as text or JSON.

use std::collections::HashMap;

use serde::Serialize;

use super::{
    JSON_VERSION, Paint,
    diagnostic::cite,
    paint::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, columns},
};
use crate::{
    forecast::{Delivery, Frame, Relevance, Reply, Trace},
    model::{AppName, Place, words},
    timeline::{Selects, State, without_dust},
    traffic::Request,
    yaml::locate,
};

#[derive(Serialize)]
pub struct Route {
    version: u32,
    pub app: AppName,
    pub rollout: String,
    frames: Vec<RoutedFrame>,
    /// Ranks this against the routes through other Rollouts.
    #[serde(skip)]
    pub relevance: Relevance,
}

#[derive(Serialize)]
struct RoutedFrame {
    name: String,
    #[serde(flatten)]
    verdict: Verdict,
}

#[derive(PartialEq, Serialize)]
struct Verdict {
    #[serde(flatten)]
    rule: CitedRule,
    backends: Vec<Backend>,
    status: Option<u16>,
    rewrite: Option<String>,
    mirrors: Vec<Backend>,
    nearest: Option<Nearest>,
    caveat: Option<String>,
}

#[derive(PartialEq, Serialize)]
struct CitedRule {
    rule: String,
    file: Option<String>,
    line: Option<usize>,
}

#[derive(PartialEq, Serialize)]
struct Nearest {
    #[serde(flatten)]
    rule: CitedRule,
    why: String,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Backend {
    service: String,
    subset: Option<String>,
    share: f64,
    /// What the Service selects, if those are the Rollout's pods.
    revision: Option<String>,
    has_pods: bool,
    /// It is the revision whose share a plan tells.
    #[serde(skip)]
    is_newest: bool,
}

impl CitedRule {
    fn new(rule: &str, place: Option<&Place>) -> CitedRule {
        let spot = place.map(locate);
        CitedRule {
            rule: rule.into(),
            file: spot.as_ref().map(|spot| spot.file.into()),
            line: spot.and_then(|spot| spot.line),
        }
    }

    fn words(&self) -> String {
        match &self.file {
            Some(file) => format!("{} ({})", self.rule, cite(file, self.line, None)),
            None => self.rule.clone(),
        }
    }
}

impl Backend {
    /// Those that get any request, by name.
    fn all(deliveries: &[Delivery], state: &State) -> Vec<Backend> {
        let backend = |Delivery { to, behind }: &Delivery| Backend {
            service: to.service.name.to_string(),
            subset: to.subset.as_ref().map(|subset| subset.name.clone()),
            share: without_dust(to.share),
            revision: behind.selects().map(|selects| selects.to_string()),
            has_pods: behind.has_pods(state),
            is_newest: behind.selects() == Some(Selects::Only(state.newest())),
        };
        let mut backends: Vec<_> = deliveries.iter().map(backend).collect();
        backends.retain(|backend| backend.share > 0.0);
        backends.sort_by(|a, b| (&a.service, &a.subset).cmp(&(&b.service, &b.subset)));
        backends
    }

    fn words(&self, paint: Paint) -> String {
        let service = match self.service.as_str() {
            "" => "no Service",
            name => name,
        };
        let mut words = format!("{} {service}", words::percent(self.share));
        if let Some(subset) = &self.subset {
            words += &format!("/{subset}");
        }
        match self.revision.as_deref() {
            _ if !self.has_pods => paint.text(RED, &format!("{words} (no pods)")),
            Some(new) if self.is_newest => paint.text(GREEN, &format!("{words} ({new})")),
            Some(revision) => paint.text(PLAIN, &format!("{words} ({revision})")),
            None => paint.text(PLAIN, &words),
        }
    }
}

impl Verdict {
    fn new(frame: &Frame, reply: &Reply) -> Verdict {
        let answer = &reply.answer;
        let nearest = answer.nearest.as_ref().map(|miss| Nearest {
            rule: CitedRule::new(&miss.rule, Some(&miss.place)),
            why: miss.why.clone(),
        });
        Verdict {
            rule: CitedRule::new(&answer.rule, answer.place.as_ref()),
            backends: Backend::all(&reply.deliveries, &frame.moment.state),
            status: answer.outcome.status(),
            rewrite: answer.rewrite.clone(),
            mirrors: Backend::all(&reply.mirrors, &frame.moment.state),
            nearest,
            caveat: answer.caveat.clone(),
        }
    }

    fn destinations(&self, paint: Paint) -> String {
        if let Some(status) = self.status {
            let style = if status >= 400 { RED } else { YELLOW };
            return paint.text(style, &format!("status {status}"));
        }
        let list = |backends: &[Backend]| {
            let each: Vec<_> = backends
                .iter()
                .map(|backend| backend.words(paint))
                .collect();
            each.join(", ")
        };
        match &self.mirrors[..] {
            [] => list(&self.backends),
            mirrors => format!("{}; copies: {}", list(&self.backends), list(mirrors)),
        }
    }

    /// What stands below the table for this verdict's rule.
    fn footnote(&self, number: usize, paint: Paint) -> String {
        let mut text = paint.labelled(DIM, &format!("  [{number}] "), &self.rule.words());
        if let Some(rewrite) = &self.rewrite {
            text += &paint.labelled(DIM, "      rewritten to: ", rewrite);
        }
        if let Some(Nearest { rule, why }) = &self.nearest {
            let nearest = format!("{}, but {why}", rule.words());
            text += &paint.labelled(DIM, "      nearest: ", &nearest);
        }
        if let Some(caveat) = &self.caveat {
            text += &paint.labelled(YELLOW, "      caveat: ", caveat);
        }
        text
    }
}

impl Route {
    pub fn new(app: &AppName, trace: &Trace) -> Route {
        let key = trace.plan.rollout.key();
        let routed = |(frame, reply): &(Frame, Reply)| RoutedFrame {
            name: frame.moment.name.to_string(),
            verdict: Verdict::new(frame, reply),
        };
        Route {
            version: JSON_VERSION,
            app: app.clone(),
            rollout: key.full_name(),
            frames: trace.stops.iter().map(routed).collect(),
            relevance: trace.relevance,
        }
    }

    /// Equal frames fold into one row, and each rule is spelled out once, below.
    pub fn text(&self, request: &Request, paint: Paint) -> String {
        let mut footnotes = Vec::new();
        let mut numbers = HashMap::new();
        let titles = ["  FRAMES", "GOES TO", "RULE"].map(|title| paint.text(DIM, title));
        let mut rows = vec![titles.into()];
        for run in self.frames.chunk_by(|a, b| a.verdict == b.verdict) {
            let verdict = &run[0].verdict;
            let number = *numbers
                .entry(verdict.footnote(0, paint))
                .or_insert_with(|| {
                    footnotes.push(verdict.footnote(footnotes.len() + 1, paint));
                    footnotes.len()
                });
            let frames = match run {
                [first, .., last] => format!("  {} to {}", first.name, last.name),
                _ => format!("  {}", run[0].name),
            };
            rows.push(vec![
                frames,
                verdict.destinations(paint),
                format!("[{number}]"),
            ]);
        }
        let title = paint.text(BOLD, &format!("{} {}", request.method, request.url));
        let rollout = paint.text(DIM, &self.rollout);
        let table = columns(&rows, &[]).join("\n");
        format!("{title}  {rollout}\n\n{table}\n\n{}", footnotes.concat())
    }
}
