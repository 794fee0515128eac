//! `plan --format html`, also in a real browser, which `reader.js` drives.

use crate::support::*;

const HOSTILE: &str = "</noscript></script><img src=x onerror=alert(1)>|`x`";
const BROKEN: &str = "fixtures/mistakes/alb-action-ignored/bad.yaml";

fn page(apps: &[String], options: &str) -> String {
    let plan = rollcast(&format!("plan - --format html {options}"));
    plan.stdin(apps.join("---\n")).output()
}

fn examples(names: &[&str]) -> String {
    page(&Vec::from_iter(names.iter().map(|name| example(name))), "")
}

fn storefront() -> String {
    page(&[example("nginx")], "--scenario promote,abort@last")
}

fn hostile() -> String {
    let app = example("alb")
        .annotate("Ingress", "example.com/note", HOSTILE)
        .set("Rollout", "/metadata/name", format!("z{HOSTILE}").into());
    page(&[example("nginx"), app], "--scenario promote,abort@last")
}

/// The canary has too few pods at step-2, which is also the manual gate.
fn overloaded() -> String {
    let steps = serde_json::json!([
        {"setCanaryScale": {"replicas": 1}},
        {"setWeight": 80},
        {"pause": {}},
    ]);
    page(&[example("nginx").canary("steps", steps)], "")
}

fn visit(name: &str, pages: &[String]) {
    let sandbox = Sandbox::new();
    let chromium = program("sh", "-c").arg("command -v chromium").output();
    let mut reader = program("node", "tests/cli/reader.js")
        .arg(name)
        .env("CHROMIUM", chromium.trim())
        .env("NODE_PATH", project("target/tools/node_modules"));
    for (index, page) in pages.iter().enumerate() {
        let file = format!("{index}.html");
        sandbox.write(&file, page);
        reader = reader.arg(sandbox.path(&file));
    }
    reader.output();
}

#[test]
fn it_is_one_file_with_every_frame_in_its_markup() {
    let page = hostile();
    page.has("default-src 'none'").has("abort-6").lacks("<img");
    assert_eq!(page.matches("</script>").count(), 1);
    assert_eq!(page.matches("</noscript>").count(), 2);
    for link in page.split(" href=\"").skip(1) {
        let target = link.split('"').next().unwrap();
        match target.strip_prefix('#') {
            Some(id) => assert_eq!(page.matches(&format!(" id=\"{id}\"")).count(), 1, "{id}"),
            None => assert_eq!(target, "data:,"),
        }
    }
}

#[test]
fn a_finding_has_its_remedy_file_and_line() {
    let report = rollcast("check --format json").arg(BROKEN).exits(1).json();
    let mut findings = items(&report["findings"]).iter();
    let finding = findings.find(|one| one["severity"] == "error").unwrap();
    let page = rollcast("plan --format html").arg(BROKEN).output();
    let text_only = page
        .replace("<code>", "`")
        .replace("</code>", "`")
        .replace("&#x2f;", "/");
    text_only
        .has(text(&finding["remedy"]))
        .has(&format!("{BROKEN}:{}", finding["line"]));
    assert_eq!(text_only.matches(text(&finding["message"])).count(), 1);
}

#[test]
#[ignore = "needs Chromium"]
fn a_reader_steps_through_frames_and_scenarios() {
    visit("frames", &[storefront()]);
}

#[test]
#[ignore = "needs Chromium"]
fn focus_follows_the_frame_and_stays_on_a_button() {
    visit("focus", &[storefront()]);
}

#[test]
#[ignore = "needs Chromium"]
fn back_stays_on_the_page_and_a_link_outlasts_a_new_app() {
    let before = examples(&["nginx", "alb"]);
    visit("history", &[before, examples(&["nginx", "alb", "gateway"])]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_large_page_opens_on_an_overview_to_search_with_errors_first() {
    let app = |number| {
        let app = example("nginx").replace("storefront", &format!("app-{number}"));
        let app = app.replace("error-rate", &format!("errors-{number}"));
        app.replace("shop.example.com", &format!("{number}.example.com"))
    };
    let mut apps = Vec::from_iter((0..200).map(app));
    apps.push(read(BROKEN).set("Rollout", "/metadata/name", "broken".into()));
    visit("large", &[page(&apps, "")]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_finding_is_said_once_leads_to_its_frame_and_hides_no_gate() {
    visit("finding", &[overloaded()]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_shows_the_gates_first_and_a_chart_that_holds_still() {
    visit("phone", &[storefront()]);
}

#[test]
#[ignore = "needs Chromium"]
fn all_text_has_enough_contrast_in_light_and_dark() {
    let overview = page(&[example("nginx"), read(BROKEN)], "");
    let broken = page(&[read(BROKEN)], "");
    visit("contrast", &[overview, broken, overloaded(), storefront()]);
}

#[test]
#[ignore = "needs Chromium"]
fn users_text_stays_text_in_the_browser() {
    visit("text", &[hostile()]);
}

#[test]
#[ignore = "needs Chromium"]
fn without_javascript_every_frame_is_listed() {
    visit("unscripted", &[examples(&["nginx", "alb"])]);
}
