//! Which server takes a host: by its name, an alias, a wildcard, or a redirect from or to `www.`.

use super::{NginxConf, Server};
use crate::{
    model::{ingress, json::Json},
    traffic::{OwnedIngress, pattern},
};

impl<'a> NginxConf<'a> {
    /// The first Ingress that gives a host aliases is the only one that can.
    pub(super) fn add_aliases(&mut self, owned: OwnedIngress<'a>) {
        let Some(listed) = owned.setting("server-alias") else {
            return;
        };
        for rule in ingress::rules(&owned.ingress.value) {
            let host = rule["host"].text();
            if self.aliases.iter().all(|(_, known)| *known != host) {
                let names = listed
                    .split(',')
                    .map(str::trim)
                    .filter(|name| !name.is_empty());
                self.aliases.extend(names.map(|name| (name, host)));
            }
        }
    }

    /// The servers that name a host, the one that takes it first.
    pub(super) fn named_servers(&self, host: &str) -> Vec<&Server<'a>> {
        let aliased = |fits: &dyn Fn(&str) -> bool| {
            let (_, own) = self.aliases.iter().find(|(alias, _)| fits(alias))?;
            self.servers.get(own)
        };
        let is_pattern_for = |alias: &str| match alias.strip_prefix('~') {
            Some(regex) => pattern::search(regex, host) == Ok(true),
            None => pattern::host_closeness(alias, host).is_some(),
        };
        // A wildcard host covers one label, and a wildcard alias any number.
        let wildcard = host
            .split_once('.')
            .map(|(_, domain)| format!("*.{domain}"));
        let in_order = [
            self.servers.get(host),
            aliased(&|alias| alias == host),
            aliased(&is_pattern_for),
            wildcard.and_then(|name| self.servers.get(&*name)),
        ];
        in_order.into_iter().flatten().collect()
    }

    /// The Ingress whose `from-to-www-redirect` takes this host. A host with a server of its own is
    /// left alone.
    pub(super) fn www_redirect(&self, host: &str) -> Option<OwnedIngress<'a>> {
        if self.servers.contains_key(host) {
            return None;
        }
        let target = match host.strip_prefix("www.") {
            Some(bare) => bare.to_owned(),
            None => format!("www.{host}"),
        };
        let locations = self.servers.get(&*target)?.locations.iter();
        locations
            .filter_map(|location| location.owned)
            .find(|owned| owned.flag("from-to-www-redirect") == Some(true))
    }
}
