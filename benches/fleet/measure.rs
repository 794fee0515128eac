//! The time, memory and output of commands that are compared.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};

const ROUNDS: usize = 15;

pub struct Task<'a> {
    pub folder: &'a Path,
    pub program: &'a str,
    /// A last word of `-` feeds it the folder's `stream.yaml`.
    pub words: &'a str,
}

pub struct Cost {
    /// The median, by the wall clock.
    pub seconds: f64,
    pub peak_mib: f64,
    pub output_bytes: f64,
}

/// The tasks take turns, so that a machine whose speed drifts slows them all alike.
pub fn measure(tasks: &[Task]) -> Result<Vec<Cost>> {
    measure_in(ROUNDS, tasks)
}

pub fn measure_in(rounds: usize, tasks: &[Task]) -> Result<Vec<Cost>> {
    let sizes = tasks
        .iter()
        .map(Task::warm_up)
        .collect::<Result<Vec<_>>>()?;
    // Else the kernel writes the generated files out during the timed runs.
    ensure!(Command::new("sync").status()?.success(), "`sync` failed");
    let mut times = vec![Vec::new(); tasks.len()];
    for _ in 0..rounds {
        for (task, times) in tasks.iter().zip(&mut times) {
            let started = Instant::now();
            task.run(&mut Command::new(task.program))?;
            times.push(started.elapsed().as_secs_f64());
        }
    }
    let cost = |(mut times, (peak_mib, output_bytes)): (Vec<f64>, _)| {
        times.sort_by(f64::total_cmp);
        Cost {
            seconds: times[rounds / 2],
            peak_mib,
            output_bytes,
        }
    };
    Ok(times.into_iter().zip(sizes).map(cost).collect())
}

impl Task<'_> {
    /// Its peak memory in MiB, and the size of its output.
    fn warm_up(&self) -> Result<(f64, f64)> {
        let report = tempfile::NamedTempFile::new()?;
        let bytes = self.run(
            Command::new("time")
                .args(["-f", "%M", "-o"])
                .arg(report.path())
                .arg(self.program),
        )?;
        let peak_kib: f64 = fs::read_to_string(&report)?.trim().parse()?;
        Ok((peak_kib / 1024.0, bytes as f64))
    }

    fn run(&self, command: &mut Command) -> Result<u64> {
        let Task {
            folder,
            program,
            words,
        } = self;
        let stdin = if words.ends_with(" -") {
            File::open(folder.join("stream.yaml"))?.into()
        } else {
            Stdio::null()
        };
        command.args(words.split(' ')).current_dir(folder);
        command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command
            .spawn()
            .context("the benchmark needs git, helm, kustomize and GNU time on the PATH")?;
        let bytes = io::copy(
            &mut child.stdout.take().context("stdout is piped")?,
            &mut io::sink(),
        )?;
        ensure!(child.wait()?.success(), "`{program} {words}` failed");
        Ok(bytes)
    }
}
