//! Where one request goes in each frame, as text or JSON.

use serde::Serialize;

use super::{
    JSON_VERSION, Paint,
    paint::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, columns},
};
use crate::{
    forecast::{Frame, Relevance, RolloutPlan, Trace},
    model::{AppName, Place, words},
    traffic::{Answer, Outcome, Request},
    yaml::locate,
};

#[derive(Serialize)]
pub struct Route {
    version: u32,
    pub app: AppName,
    pub rollout: String,
    frames: Vec<Stop>,
    /// Ranks this against the routes through other Rollouts.
    #[serde(skip)]
    pub relevance: Relevance,
}

#[derive(Serialize)]
struct Stop {
    name: String,
    #[serde(flatten)]
    verdict: Verdict,
}

#[derive(PartialEq, Serialize)]
struct Verdict {
    #[serde(flatten)]
    rule: Cited,
    backends: Vec<Backend>,
    status: Option<u16>,
    nearest: Option<Nearest>,
    caveat: Option<String>,
}

#[derive(PartialEq, Serialize)]
struct Cited {
    rule: String,
    file: Option<String>,
    line: Option<usize>,
}

#[derive(PartialEq, Serialize)]
struct Nearest {
    #[serde(flatten)]
    rule: Cited,
    why: String,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Backend {
    service: String,
    share: f64,
    /// What the Service selects, if the Rollout steers it.
    revision: Option<String>,
    has_pods: bool,
}

impl Cited {
    fn new(rule: &str, place: Option<&Place>) -> Cited {
        let spot = place.map(locate);
        Cited {
            rule: rule.into(),
            file: spot.as_ref().map(|spot| spot.file.into()),
            line: spot.and_then(|spot| spot.line),
        }
    }

    fn words(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{} ({file}:{line})", self.rule),
            (Some(file), None) => format!("{} ({file}, as built)", self.rule),
            (None, _) => self.rule.clone(),
        }
    }
}

impl Verdict {
    fn new(plan: &RolloutPlan, frame: &Frame, answer: &Answer) -> Verdict {
        let (shares, status) = match &answer.outcome {
            Outcome::Forward(shares) => (&shares[..], None),
            Outcome::Status(status) => (&[][..], Some(*status)),
        };
        let mut backends: Vec<_> = (shares.iter().filter(|(_, share)| *share > 0.0))
            .map(|(service, share)| Backend {
                service: service.name.to_string(),
                share: (share * 1e12).round() / 1e12,
                revision: plan
                    .selection(service, &frame.moment.state)
                    .map(|selects| selects.to_string()),
                has_pods: plan.pods_behind(service, &frame.moment.state) != Some(0),
            })
            .collect();
        backends.sort_by(|a, b| a.service.cmp(&b.service));
        let nearest = answer.nearest.as_ref().map(|miss| Nearest {
            rule: Cited::new(&miss.rule, Some(&miss.place)),
            why: miss.why.clone(),
        });
        Verdict {
            rule: Cited::new(&answer.rule, answer.place.as_ref()),
            backends,
            status,
            nearest,
            caveat: answer.caveat.clone(),
        }
    }

    fn destinations(&self, paint: Paint) -> String {
        let backend = |to: &Backend| {
            let (style, pods) = match to.revision.as_deref() {
                _ if !to.has_pods => (RED, " (no pods)".into()),
                Some(revision) => (
                    if revision == "new" { GREEN } else { PLAIN },
                    format!(" ({revision})"),
                ),
                None => (PLAIN, String::new()),
            };
            paint.text(
                style,
                &format!("{} {}{pods}", words::percent(to.share), to.service),
            )
        };
        match self.status {
            Some(status) => paint.text(
                if status >= 400 { RED } else { YELLOW },
                &format!("status {status}"),
            ),
            None => self
                .backends
                .iter()
                .map(backend)
                .collect::<Vec<_>>()
                .join(", "),
        }
    }
}

impl Route {
    pub fn new(app: &AppName, trace: &Trace) -> Route {
        let (plan, key) = (trace.plan, trace.plan.rollout.key());
        let stop = |(frame, answer): &(Frame, Answer)| Stop {
            name: frame.moment.name.to_string(),
            verdict: Verdict::new(plan, frame, answer),
        };
        Route {
            version: JSON_VERSION,
            app: app.clone(),
            rollout: format!("{}/{}", key.namespace, key.name),
            frames: trace.stops.iter().map(stop).collect(),
            relevance: trace.relevance,
        }
    }

    /// Equal frames fold into one row, and each rule is spelled out once, below.
    pub fn text(&self, request: &Request, paint: Paint) -> String {
        let mut rules: Vec<&Verdict> = Vec::new();
        let mut rows = vec![
            ["  FRAMES", "GOES TO", "RULE"]
                .map(|title| paint.text(DIM, title))
                .into(),
        ];
        for run in self.frames.chunk_by(|a, b| a.verdict == b.verdict) {
            let (first, last, verdict) = (&run[0].name, &run[run.len() - 1].name, &run[0].verdict);
            let number = rules
                .iter()
                .position(|known| {
                    (&known.rule, &known.nearest) == (&verdict.rule, &verdict.nearest)
                })
                .unwrap_or(rules.len());
            rules.extend((number == rules.len()).then_some(verdict));
            let frames = if run.len() == 1 {
                format!("  {first}")
            } else {
                format!("  {first} to {last}")
            };
            rows.push(vec![
                frames,
                verdict.destinations(paint),
                format!("[{}]", number + 1),
            ]);
        }
        let title = paint.text(BOLD, &format!("{} {}", request.method, request.url));
        let mut text = format!(
            "{title}  {}\n\n{}\n\n",
            paint.text(DIM, &self.rollout),
            columns(&rows, &[]).join("\n")
        );
        for (index, verdict) in rules.iter().enumerate() {
            text += &paint.labelled(DIM, &format!("  [{}] ", index + 1), &verdict.rule.words());
            if let Some(Nearest { rule, why }) = &verdict.nearest {
                text += &paint.labelled(
                    DIM,
                    "      nearest: ",
                    &format!("{}, but {why}", rule.words()),
                );
            }
            text.extend(
                verdict
                    .caveat
                    .iter()
                    .map(|caveat| paint.labelled(YELLOW, "      caveat: ", caveat)),
            );
        }
        text
    }
}
