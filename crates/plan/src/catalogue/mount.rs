//! The part of a port that a listener answers for.

use std::sync::Arc;

/// The default is the whole port.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mount {
    /// Empty, or whole segments with no final slash.
    pub path: Arc<str>,
    /// Sorted and in lower case, where `*.` stands for one label. Any host, if empty.
    pub hosts: Vec<String>,
}

/// In rising order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostMatch {
    Any,
    Wildcard,
    Exact,
}

impl Mount {
    pub fn is_whole_port(&self) -> bool {
        self.path.is_empty() && self.hosts.is_empty()
    }

    /// `name` has no port.
    pub fn matches_host(&self, name: &str) -> Option<HostMatch> {
        let name = name.trim_end_matches('.');
        let parent = name.split_once('.').filter(|(label, _)| !label.is_empty()).map(|(_, parent)| parent);
        let matches = self.hosts.iter().filter_map(|host| match host.strip_prefix("*.") {
            Some(domain) => parent?.eq_ignore_ascii_case(domain).then_some(HostMatch::Wildcard),
            None => host.eq_ignore_ascii_case(name).then_some(HostMatch::Exact),
        });
        matches.max().or(self.hosts.is_empty().then_some(HostMatch::Any))
    }

    /// What follows the mount in `path`, if that lies under it.
    pub fn within<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(&*self.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Whether some request could be meant for either.
    pub(crate) fn overlaps(&self, other: &Mount) -> bool {
        let shares_a_host = self.hosts == other.hosts || self.hosts.iter().any(|host| other.hosts.contains(host));
        let holds = |outer: &Mount, inner: &Mount| !outer.path.is_empty() && outer.within(&inner.path).is_some();
        shares_a_host && (self.path == other.path || holds(self, other) || holds(other, self))
    }
}
