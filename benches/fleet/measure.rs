//! The time, memory and output of one command.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};

const RUNS: usize = 7;

pub struct Cost {
    /// The median, by the wall clock.
    pub seconds: f64,
    pub peak_mib: f64,
    pub output_bytes: f64,
}

/// A last word of `-` feeds it the folder's `stream.yaml`.
pub fn measure(folder: &Path, program: &str, words: &str) -> Result<Cost> {
    let run = |command: &mut Command| {
        let stdin = if words.ends_with(" -") {
            File::open(folder.join("stream.yaml"))?.into()
        } else {
            Stdio::null()
        };
        command
            .args(words.split(' '))
            .current_dir(folder)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let started = Instant::now();
        let mut child = command.spawn().context("the benchmark needs helm and GNU time on the PATH")?;
        let bytes = io::copy(&mut child.stdout.take().context("stdout is piped")?, &mut io::sink())?;
        ensure!(child.wait()?.success(), "`{program} {words}` failed");
        Ok((started.elapsed().as_secs_f64(), bytes))
    };
    // This run also warms the caches.
    let report = tempfile::NamedTempFile::new()?;
    let (_, bytes) = run(Command::new("time").args(["-f", "%M", "-o"]).arg(report.path()).arg(program))?;
    let peak_kib: f64 = fs::read_to_string(&report)?.trim().parse()?;
    let mut times = (0..RUNS).map(|_| Ok(run(&mut Command::new(program))?.0)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(Cost { seconds: times[RUNS / 2], peak_mib: peak_kib / 1024.0, output_bytes: bytes as f64 })
}
