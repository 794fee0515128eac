//! `plan --format html`, also in a real browser.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::*;

const HOSTILE: &str = "</script><img src=x onerror=alert(1)>|`x`";

fn page() -> String {
    let hostile = example("alb").annotate("Ingress", "example.com/note", HOSTILE);
    let app = [
        example("nginx"),
        hostile.set("Rollout", "/metadata/name", format!("z{HOSTILE}").into()),
    ]
    .join("---\n");
    rollcast("plan - --format html --scenario promote,abort@last")
        .stdin(app)
        .output()
}

#[test]
fn it_is_one_file_with_every_frame_in_its_markup() {
    let page = page();
    page.has("default-src 'none'")
        .has("<svg")
        .has("abort-6")
        .lacks("<img")
        .lacks(" hidden>");
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(
        page.split(" href=\"")
            .skip(1)
            .all(|link| link.starts_with('#') || link.starts_with("data:"))
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_reader_steps_through_frames_scenarios_and_rollouts() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "plan.html",
        format!("{}<script>{}</script>", page(), include_str!("reader.js")),
    );
    let is_root = sandbox.path(".").metadata().unwrap().uid() == 0;
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync";
    let shown = program("chromium", &format!("--headless --dump-dom {quiet}"))
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!(
            "--user-data-dir={}",
            sandbox.path("profile").display()
        ))
        .arg(sandbox.path("plan.html"))
        .output();
    let report = shown
        .split(['\u{2}', '\u{3}'])
        .nth(1)
        .unwrap()
        .replace("&lt;", "<")
        .replace("&gt;", ">");
    let seen: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(seen["opened"], json!(["initial", "0%"]));
    assert_eq!(seen["threeRight"], json!(["step-2", "30%"]));
    text(&seen["added"]).has("canary-weight: \"30\"");
    text(&seen["removed"]).has("canary-weight: \"10\"");
    assert_eq!(seen["oneLeft"], json!(["step-1", "10%"]));
    assert_eq!(seen["clicked"], json!(["full", "100%"]));
    assert_eq!(seen["endOfAbort"], json!(["abort-6", "0%"]));
    text(&seen["heading"]).has(HOSTILE);
    text(&seen["manifest"]).has(HOSTILE);
    assert_eq!((&seen["images"], &seen["requests"]), (&json!(0), &json!(0)));
}
