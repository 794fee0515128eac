//! A user's template runs in a second rollcast process.
//!
//! minijinja follows a value that holds itself, or one nested without end, until the stack
//! overflows. No thread survives that, so only another process can report it as an error.

use std::{
    io::{self, Seek, Write},
    process::{Command, Output},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Outcome, Terminal};
use crate::{
    model::{Failure, Problem},
    output::plan::{self, Plan},
};

/// What the second process reads on stdin.
#[derive(Serialize, Deserialize)]
struct Request<P> {
    file: String,
    source: String,
    plan: P,
}

pub fn fill(
    plan: &Plan,
    file: String,
    source: String,
    terminal: &Terminal,
) -> Result<String, Failure> {
    let request = Request { file, source, plan };
    let color = if terminal.err.0 { "always" } else { "never" };
    let output = run(&request, color).map_err(|error| {
        let message = format!("cannot start rollcast again to run the template: {error}");
        Problem::new(message, "see that the temporary folder can be written")
    })?;
    match output.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Some(code) if code == i32::from(super::FAILED) => {
            terminal.tell(String::from_utf8_lossy(&output.stderr).trim_end());
            Err(Failure(Vec::new()))
        }
        _ => {
            let message = format!(
                "the template {} used up the stack or the memory",
                request.file
            );
            let remedy = "look for a namespace that holds itself, or a value that grows in a loop";
            Err(Problem::new(message, remedy).into())
        }
    }
}

fn run(request: &Request<&Plan>, color: &str) -> io::Result<Output> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(&serde_json::to_vec(request)?)?;
    stdin.rewind()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["fill-template", "--color", color]);
    command.stdin(stdin).output()
}

/// The hidden command `fill-template`.
pub fn serve() -> Outcome {
    let request = serde_json::from_reader(io::stdin().lock());
    let Request::<Value> { file, source, plan } = request.map_err(|error| {
        let message = format!("cannot read the plan for the template: {error}");
        Problem::new(message, "run `rollcast plan --template FILE`")
    })?;
    Ok(plan::template(&plan, &file, &source)?.into())
}
