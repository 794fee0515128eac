//! Go templates. The `gotmpl` crate parses and runs them, and this file holds them to a budget.

use std::{cell::RefCell, collections::HashMap, fmt, rc::Rc};

use gotmpl::{
    FuncMap, MissingKey, Template, TemplateError, Value,
    parse::{ActionNode, CommandNode, Expr, ListNode, Node, Parser, PipeNode},
};

use super::{
    builtins::{INDEX_STRINGS, SHOW, SPEND},
    functions,
};
use crate::{
    model::json::Json,
    read::application_set::{Result, Skip, budget::Budget, invalid},
};

const MAIN: &str = "";

pub struct Engine {
    missing_key: MissingKey,
    functions: FuncMap,
    budget: Budget,
    /// By source, and by whether a missing key is an error. A set fills each many times.
    compiled: RefCell<HashMap<(String, bool), Rc<Template>>>,
}

impl Engine {
    /// `options` is the set's `goTemplateOptions`.
    pub fn new(options: &serde_json::Value, budget: &Budget) -> Result<Engine> {
        let mut missing_key = MissingKey::default();
        for option in options.items().iter().map(Json::text) {
            match option.strip_prefix("missingkey=").map(str::parse) {
                Some(Ok(chosen)) => missing_key = chosen,
                _ => return invalid(format!("Go templates have no option `{option}`")),
            }
        }
        Ok(Engine {
            missing_key,
            functions: functions::charged_to(budget),
            budget: budget.clone(),
            compiled: RefCell::default(),
        })
    }

    pub fn fill(&self, source: &str, data: &Value) -> Result<String> {
        let template = self.compile(source, self.missing_key == MissingKey::Error)?;
        self.run(&template, data)
            .map_err(|error| self.failure(source, &error))
    }

    pub fn fill_if_known(&self, source: &str, data: &Value) -> Result<String> {
        match self.run(&*self.compile(source, true)?, data) {
            Err(TemplateError::MissingKey { .. }) => Ok(source.into()),
            Err(TemplateError::Exec(why)) if why.contains("can't evaluate field") => {
                Ok(source.into())
            }
            result => result.map_err(|error| self.failure(source, &error)),
        }
    }

    fn run(&self, template: &Template, data: &Value) -> Result<String, TemplateError> {
        let mut output = Output {
            text: String::new(),
            budget: &self.budget,
        };
        template.execute_template_fmt(&mut output, MAIN, data)?;
        Ok(output.text)
    }

    fn failure(&self, source: &str, error: &TemplateError) -> Skip {
        if let Err(limit) = self.budget.check() {
            return limit;
        }
        let why = match error {
            TemplateError::Exec(why) => why.clone(),
            other => other.to_string(),
        };
        // Only from its first action, as the text before it may be a secret among Helm values.
        let action = source.find("{{").map_or("", |start| &source[start..]);
        let action = action.split_inclusive("}}").next().unwrap_or_default();
        Skip::Invalid(format!("the template that has `{action:.60}` fails: {why}"))
    }

    fn compile(&self, source: &str, is_strict: bool) -> Result<Rc<Template>> {
        let key = (source.to_owned(), is_strict);
        if let Some(template) = self.compiled.borrow().get(&key) {
            return Ok(template.clone());
        }
        let parsed = Parser::new(source, "{{", "}}").and_then(Parser::parse);
        let (main, definitions) = parsed.map_err(|error| self.failure(source, &error))?;
        if !is_read_to_the_end(source) {
            return invalid("a template has an `end` or `else` that closes nothing");
        }
        let definitions = definitions
            .into_iter()
            .map(|one| (one.name.to_string(), one.body));
        let mut template = Template::new(MAIN).funcs(self.functions.clone());
        if is_strict {
            template = template.missing_key(MissingKey::Error);
        }
        for (name, mut body) in definitions.chain([(MAIN.into(), main)]) {
            prepare(&mut body, &source.into())?;
            charge(&mut body, &source.into());
            template = template.add_parse_tree(&name, body);
        }
        let template = Rc::new(template);
        self.compiled.borrow_mut().insert(key, template.clone());
        Ok(template)
    }
}

/// The crate's parser stops at a stray `end` with no error, and so never meets an action after it.
fn is_read_to_the_end(source: &str) -> bool {
    let longer = format!("{source} {{{{.}}}}");
    let parsed = Parser::new(&longer, "{{", "}}").and_then(Parser::parse);
    parsed.is_ok_and(|(main, _)| {
        matches!(main.nodes.last(), Some(Node::Action(last)) if last.pos.offset > source.len())
    })
}

struct Output<'a> {
    text: String,
    budget: &'a Budget,
}

impl fmt::Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.budget.spend(text.len()).map_err(|_| fmt::Error)?;
        self.text.write_str(text)
    }
}

type Source = std::sync::Arc<str>;

/// Makes each run of a body cost the length of the whole source, which bounds what it can do.
fn charge(body: &mut ListNode, source: &Source) {
    let pos = body.pos;
    let args = vec![
        Expr::Identifier(pos, SPEND.into()),
        Expr::String(pos, source.clone()),
    ];
    let pipe = PipeNode {
        pos,
        decl: Vec::new(),
        is_assign: false,
        commands: vec![CommandNode { pos, args }],
    };
    body.nodes.insert(0, Node::Action(ActionNode { pos, pipe }));
}

/// Charges every loop, and checks every call, as Go does before it runs a template.
fn prepare(body: &mut ListNode, source: &Source) -> Result<()> {
    for node in &mut body.nodes {
        let is_loop = matches!(node, Node::Range(_));
        match node {
            Node::Action(ActionNode { pos, pipe }) => {
                prepare_calls(pipe)?;
                if pipe.decl.is_empty() {
                    let args = vec![Expr::Identifier(*pos, SHOW.into())];
                    pipe.commands.push(CommandNode { pos: *pos, args });
                }
            }
            Node::Template(call) => call.pipe.iter_mut().try_for_each(prepare_calls)?,
            Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                prepare_calls(&mut branch.pipe)?;
                prepare(&mut branch.body, source)?;
                if let Some(other) = &mut branch.else_body {
                    prepare(other, source)?;
                }
                if is_loop {
                    charge(&mut branch.body, source);
                }
            }
            Node::List(inner) => prepare(inner, source)?,
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    Ok(())
}

fn prepare_calls(pipe: &mut PipeNode) -> Result<()> {
    for command in &mut pipe.commands {
        command.args.iter_mut().try_for_each(prepare_argument)?;
        match &mut command.args[..] {
            [Expr::Identifier(_, name), map, _] if *name == "index" && holds_strings(map) => {
                *name = INDEX_STRINGS.into();
            }
            // Our values never change, so the result is right only if nothing else has this map.
            [
                Expr::Identifier(_, name),
                Expr::Dot(_) | Expr::Field(..) | Expr::Variable(..),
                ..,
            ] if name.starts_with("merge") => {
                let reason = format!(
                    "`{name}` changes its first map, \
                     which rollcast follows only for a `dict` or a `deepCopy`"
                );
                return Err(Skip::Unsupported(reason));
            }
            _ => {}
        }
    }
    Ok(())
}

fn prepare_argument(argument: &mut Expr) -> Result<()> {
    match argument {
        Expr::Identifier(_, name) if !functions::is_known(name) => Err(Skip::Unsupported(format!(
            "rollcast has no template function `{name}`"
        ))),
        Expr::Pipe(_, pipe) => prepare_calls(pipe),
        Expr::Chain(_, inner, _) => prepare_argument(inner),
        _ => Ok(()),
    }
}

/// Argo CD gives a cluster's labels and annotations, and a generator's `values`, as maps of
/// strings.
fn holds_strings(map: &Expr) -> bool {
    let (Expr::Field(_, path) | Expr::Variable(_, _, path)) = map else {
        return false;
    };
    let path = Vec::from_iter(path.iter().map(|name| name.as_str()));
    matches!(
        path[..],
        ["values"] | ["metadata", "labels" | "annotations"]
    )
}
