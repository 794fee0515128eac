//! The routes of a VirtualService, one for each entry of `match`, with delegates put in their
//! place.

use std::{collections::BTreeSet, fmt, ptr};

use serde_json::Value;

use super::{
    Proxy,
    matching::{self, Test},
};
use crate::{
    model::{App, Key, Object, Place, Result, json::Json},
    router::istio::kinds::VIRTUAL_SERVICE,
    traffic::{Request, Tests},
};

pub struct Route<'a> {
    /// The VirtualService that it is written in.
    pub object: &'a Object,
    pub value: &'a Value,
    /// The root's route that delegates to it, or null.
    delegator: &'a Value,
    /// All must pass.
    tests: Vec<Test<'a>>,
    /// Istio drops a delegate's route whose match is not within the root's.
    is_dropped: bool,
}

pub fn http(object: &Object) -> &[Value] {
    object.value.at("spec.http").items()
}

pub(super) fn delegate_of(route: &Value, root: &Object) -> Option<Key> {
    let delegate = Some(&route["delegate"]).filter(|one| one["name"].is_string())?;
    Some(root.key.referent(VIRTUAL_SERVICE, delegate))
}

pub fn delegates(root: &Object) -> impl Iterator<Item = Key> {
    http(root)
        .iter()
        .filter_map(|route| delegate_of(route, root))
}

/// Istio takes a VirtualService for a delegate by its lack of hosts, and not by who names it.
pub(super) fn is_delegate(object: &Object) -> bool {
    object.value.at("spec.hosts").items().is_empty()
}

/// A VirtualService, on all the proxies that get it.
pub struct Served<'a> {
    object: &'a Object,
    app: &'a App,
    /// Empty for a delegate whose root is not in the app.
    proxies: BTreeSet<Proxy>,
}

impl<'a> Served<'a> {
    pub fn of(object: &'a Object, app: &'a App) -> Served<'a> {
        let names_it = |root: &&Object| delegates(root).any(|key| key == object.key);
        let roots = || app.all(&VIRTUAL_SERVICE).filter(names_it);
        let proxies = match is_delegate(object) {
            true => roots().flat_map(super::proxies).collect(),
            false => super::proxies(object),
        };
        Served {
            object,
            app,
            proxies,
        }
    }

    /// The index of the first route that no request gets past.
    pub fn first_taking_all(&self) -> Option<usize> {
        let on = |proxy| taking_all_on(proxy, self.object, self.app);
        // No entry of a `match` names this one, so it stands for any.
        let unknown = Proxy::Gateway(self.object.key.clone());
        let proxies = self.proxies.iter();
        let proxies = proxies.chain(self.proxies.is_empty().then_some(&unknown));
        proxies
            .map(on)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .max()
    }

    /// The entries of a route's `match` that may apply somewhere.
    pub fn matches<'r>(&self, route: &'r Value) -> Vec<&'r Value> {
        if self.proxies.is_empty() {
            return written_matches(route).iter().collect();
        }
        let on = |proxy| matches_on(route, proxy, self.object);
        self.proxies.iter().flat_map(on).collect()
    }
}

fn taking_all_on(proxy: &Proxy, root: &Object, app: &App) -> Option<usize> {
    let routes = Route::all(root, proxy, &|key| app.get(key));
    let widest = routes.into_iter().find(Route::takes_all)?;
    let is_it = |own: &Value| {
        [widest.value, widest.delegator]
            .into_iter()
            .any(|one| ptr::eq(one, own))
    };
    http(root).iter().position(is_it)
}

/// With none written, a route has one that has no test.
fn written_matches(route: &Value) -> &[Value] {
    match route["match"].items() {
        [] => &[Value::Null],
        entries => entries,
    }
}

/// The entries of a route's `match` that apply on a proxy.
fn matches_on<'a>(route: &'a Value, proxy: &Proxy, object: &Object) -> Vec<&'a Value> {
    let applies = |entry: &&Value| {
        let gateways = entry["gateways"].items();
        gateways.is_empty()
            || gateways
                .iter()
                .any(|name| Proxy::named(name.text(), &object.key) == *proxy)
    };
    written_matches(route).iter().filter(applies).collect()
}

fn differ_on_case(entry: &Value, other: &Value) -> bool {
    let ignores_case = |entry: &Value| entry["ignoreUriCase"] == true;
    entry.is_object() && other.is_object() && ignores_case(entry) != ignores_case(other)
}

impl<'a> Route<'a> {
    pub(super) fn all(
        root: &'a Object,
        proxy: &Proxy,
        find: &dyn Fn(&Key) -> Option<&'a Object>,
    ) -> Vec<Route<'a>> {
        let mut routes = Vec::new();
        for value in http(root) {
            let delegate = delegate_of(value, root).and_then(|key| find(&key));
            for entry in matches_on(value, proxy, root) {
                let route = Route {
                    object: root,
                    value,
                    delegator: &Value::Null,
                    tests: matching::tests(entry),
                    is_dropped: false,
                };
                match delegate {
                    Some(other) if !is_delegate(other) => {}
                    Some(delegate) => routes.extend(route.delegated_to(delegate, entry, proxy)),
                    None => routes.push(route),
                }
            }
        }
        routes
    }

    fn delegated_to(
        &self,
        delegate: &'a Object,
        root_entry: &Value,
        proxy: &Proxy,
    ) -> Vec<Route<'a>> {
        let mut routes = Vec::new();
        for value in http(delegate) {
            for entry in matches_on(value, proxy, delegate) {
                let own = matching::tests(entry);
                let conflicts = |test| self.tests.iter().any(|root| root.conflicts_with(test));
                let is_dropped = own.iter().any(conflicts) || differ_on_case(root_entry, entry);
                let inherited = self
                    .tests
                    .iter()
                    .filter(|root| own.iter().all(|test| !root.is_on_same(test)));
                let tests = inherited.copied().chain(own.iter().copied()).collect();
                routes.push(Route {
                    object: delegate,
                    value,
                    delegator: self.value,
                    tests,
                    is_dropped,
                });
            }
        }
        routes
    }

    /// A field of the route, or else of the route that delegates to it.
    pub fn setting(&self, name: &str) -> &'a Value {
        match &self.value[name] {
            Value::Null => &self.delegator[name],
            own => own,
        }
    }

    pub fn takes_all(&self) -> bool {
        !self.is_dropped && self.tests.iter().all(Test::takes_all)
    }

    pub fn needs_source(&self) -> bool {
        self.tests.iter().any(Test::needs_source)
    }

    /// How much of a path a prefix rewrite replaces.
    pub fn matched_length(&self, path: &str) -> usize {
        self.tests
            .iter()
            .find_map(|test| test.matched_length(path))
            .unwrap_or(1)
    }

    /// The request, changed so that it passes every test.
    pub fn example(&self, request: Request) -> Option<Request> {
        self.tests
            .iter()
            .try_fold(request, |request, test| test.example(request))
    }
}

impl Tests for Route<'_> {
    fn path(&self) -> &str {
        self.tests.iter().find_map(Test::path).unwrap_or("/")
    }

    fn place(&self) -> Place {
        let is_same = |written: &Value| {
            ["name", "match"]
                .iter()
                .all(|field| written[field] == self.value[field])
        };
        let written = self.object.origin.value.at("spec.http").items();
        let routes = self.object.place("spec.http");
        match written.iter().position(is_same) {
            Some(index) => routes.index(index),
            None => routes,
        }
    }

    fn failures(&self, request: &Request) -> Result<Vec<String>> {
        if self.is_dropped {
            return Ok(vec![
                "its match is not within its root's, so Istio drops it".into(),
            ]);
        }
        let mut failures = Vec::new();
        for test in &self.tests {
            if !test.passes(request, || self.place())? {
                failures.push(format!("it needs {test}"));
            }
        }
        Ok(failures)
    }
}

impl fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.object.key)?;
        if let Some(name) = self.value["name"].as_str() {
            write!(f, " route {name}")?;
        }
        self.tests.iter().try_for_each(|test| write!(f, ", {test}"))
    }
}
