//! What is served where, in one line for each listener.

use naftiko_plan::{Listener, Surface};
use naftiko_serve::Bound;

use crate::load::Loaded;
use crate::logs;
use crate::output::{count, one_line};

/// Up to this many things on a listener are named.
const NAMED: usize = 4;

pub fn announce(verb: &str, loaded: &Loaded, bound: &[Bound]) {
    let left_out = match loaded.catalogue.left_out.len() {
        0 => String::new(),
        number => format!(", with {} left out", count(number, "operation")),
    };
    let heading = format!("{verb} {}{left_out}:", count(loaded.files, "file"));
    let rows = loaded.catalogue.listeners.iter().map(|listener| row(listener, bound));
    logs::notice(&rows.fold(heading, |text, row| format!("{text}\n  {}", row.trim_end())));
}

fn row(listener: &Listener, bound: &[Bound]) -> String {
    let address = bound.iter().find(|open| Some(open.declared_port) == listener.port).map(|open| open.address);
    let place = |path: &str| address.map_or_else(|| "stdin and stdout".to_owned(), |at| format!("http://{at}{path}"));
    let (kind, place, mut facts) = match &listener.surface {
        Surface::Mcp(mcp) => {
            let tools = tally("tool", mcp.all.tools.keys().map(|name| name.to_string()));
            let resources = tally("resource", mcp.all.resources.iter().map(|resource| resource.name.to_string()));
            let prompts = tally("prompt", mcp.all.prompts.iter().map(|prompt| prompt.name.to_string()));
            let path = if listener.mount.path.is_empty() { "/mcp" } else { &listener.mount.path };
            let skills =
                tally("skill", mcp.all.skills.iter().map(|skill| skill.name.to_string())).filter(|_| tools.is_none());
            ("MCP", place(path), vec![tools, resources, prompts, skills])
        }
        Surface::Rest(rest) => {
            let routes = rest.routes.iter();
            let names =
                routes.map(|route| format!("{} {}", route.method.map_or("ANY", |verb| verb.name()), route.path));
            ("REST", place(""), vec![tally("route", names)])
        }
        Surface::Skill(skills) => {
            ("Skills", place("/skills"), vec![tally("skill", skills.iter().map(|skill| skill.name.to_string()))])
        }
        Surface::Control(_) => ("Control", place(""), Vec::new()),
    };
    let hosts = &listener.mount.hosts;
    facts.push((!hosts.is_empty()).then(|| format!("for {}", hosts.join(", "))));
    facts.push(listener.guard.as_ref().map(|_| "needs credentials".to_owned()));
    format!("{kind:<7}  {place:<29}  {}", facts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

fn tally(noun: &str, names: impl ExactSizeIterator<Item = String>) -> Option<String> {
    match names.len() {
        0 => None,
        number @ ..=NAMED => {
            Some(format!("{}: {}", count(number, noun), one_line(&Vec::from_iter(names).join(", "), 70)))
        }
        number => Some(count(number, noun)),
    }
}
