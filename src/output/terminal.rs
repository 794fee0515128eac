//! The process's own streams: data on stdout, and messages and progress on stderr.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use anstream::AutoStream;
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{
    model::{Failure, Problem, Result},
    output::{Paint, diagnostic},
};

pub struct Terminal {
    pub out: Paint,
    pub err: Paint,
}

impl Terminal {
    pub fn new(color: ColorChoice) -> Terminal {
        let paint = |auto| {
            Paint(
                color == ColorChoice::Always
                    || (color == ColorChoice::Auto && auto != anstream::ColorChoice::Never),
            )
        };
        Terminal {
            out: paint(AutoStream::choice(&io::stdout())),
            err: paint(AutoStream::choice(&io::stderr())),
        }
    }

    /// A reader that has gone, as `head` does, is no error.
    pub fn print(&self, texts: &[String]) -> Result<()> {
        let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match texts
            .iter()
            .try_for_each(|text| stdout.write_all(text.as_bytes()))
            .and_then(|()| stdout.flush())
        {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Problem::new(
                format!("cannot write to stdout: {error}"),
                "make room where it leads, and run again",
            )),
            _ => Ok(()),
        }
    }

    /// If stderr itself fails there is nowhere to say so.
    pub fn tell(&self, text: &str) {
        drop(io::stderr().write_all(text.as_bytes()));
    }

    pub fn note(&self, text: &str) {
        self.tell(&diagnostic::note(text, self.err));
    }

    pub fn fail(&self, failure: &Failure) {
        let mut told = std::collections::HashSet::new();
        let texts = failure
            .0
            .iter()
            .map(|problem| diagnostic::problem(problem, self.err));
        self.tell(&format!(
            "{}\n",
            texts
                .filter(|text| told.insert(text.clone()))
                .collect::<String>()
                .trim_end()
        ));
    }

    /// Runs `work`, which counts its apps. On a terminal a bar appears once it has taken a second.
    pub fn progress<T>(&self, apps: usize, work: impl FnOnce(&ProgressBar) -> T) -> T {
        let bar = ProgressBar::with_draw_target(Some(apps as u64), ProgressDrawTarget::hidden());
        if !io::stderr().is_terminal() {
            return work(&bar);
        }
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let bar = &bar;
            scope.spawn(move || {
                if ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    bar.set_style(
                        ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} apps")
                            .expect("the template is valid"),
                    );
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while ended.recv_timeout(Duration::from_millis(100))
                        == Err(RecvTimeoutError::Timeout)
                    {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            });
            work(bar)
        })
    }
}
