//! The result of a load, and whether a command may carry on with it.

use std::sync::Arc;

use naftiko_plan::{AllowedHosts, Catalogue, LeftOut, Secrets, Surface};
use naftiko_spec::{Code, Diagnostic, Sources};

use super::LoadFlags;
use crate::error::Result;
use crate::logs;
use crate::output::{print_aside, takes_colour};
use crate::report::{self, Finding};

/// Up to this many mistakes that stop a command are shown with their source lines.
const SHOWN_IN_FULL: usize = 4;

pub struct Loaded {
    pub catalogue: Arc<Catalogue>,
    pub secrets: Arc<Secrets>,
    pub allowed_hosts: AllowedHosts,
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
    /// How many files are capabilities, or claim to be.
    pub files: usize,
    /// How many files in the folders are something else.
    pub passed_over: usize,
    /// One operation is to be called, so what else was left out is not spoken of.
    pub(super) is_focused: bool,
    pub(super) bad_overlay: bool,
    pub(super) flags: LoadFlags,
}

impl Loaded {
    /// The diagnostics that `--allow` has not silenced, in order.
    pub fn findings(&self) -> Vec<Finding<'_>> {
        report::arrange(self.diagnostics.iter().filter(|found| self.flags.check.shows(found)), &self.sources)
    }

    /// Drops the diagnostics that have no bearing on a working operation of `file`, unless `--deny warnings` asks.
    pub fn focus_on(&mut self, file: &str) {
        if !self.bad_overlay && !self.flags.check.denies_warnings() {
            self.is_focused = true;
            let left_out = &self.catalogue.left_out;
            let is_about_others = |found: &Diagnostic| left_out.iter().any(|out| out.cause == found.code);
            let is_near = |found: &Diagnostic| {
                let path = &self.sources.get(found.span).path;
                path.display().to_string() == file || self.flags.check.overlays.contains(path)
            };
            self.diagnostics.retain(|found| is_near(found) && !is_about_others(found));
        }
    }

    /// Says on stderr what is wrong, and fails unless there is something left to work with.
    pub fn accept(self) -> Result<Self> {
        let refusal = self.refusal();
        self.explain(refusal.is_some());
        refusal.map_or(Ok(self), |refusal| Err(refusal.to_owned().into()))
    }

    fn left_out(&self) -> &[LeftOut] {
        if self.is_focused { &[] } else { &self.catalogue.left_out }
    }

    /// Why no command can carry on, if that is so.
    fn refusal(&self) -> Option<&'static str> {
        let LoadFlags { only, exclude, read_only, check, .. } = &self.flags;
        let is_filtered = *read_only || !only.is_empty() || !exclude.is_empty();
        let is_flawed = !self.left_out().is_empty() || self.diagnostics.iter().any(|found| check.shows(found));
        if self.bad_overlay {
            Some("an overlay or --base-uri is wrong, so nothing was loaded")
        } else if self.diagnostics.iter().any(|found| found.code == Code::PortClash) {
            Some("adapters that differ cannot share a port: serve those files apart, or move one with --overlay")
        } else if self.is_empty() && is_filtered {
            Some("no operation is left: see that --only, --exclude and --read-only keep some")
        } else if self.is_empty() {
            Some("no tool, route or skill is left to use")
        } else if is_flawed && check.denies_warnings() {
            Some("--deny warnings forbids the above")
        } else {
            None
        }
    }

    fn is_empty(&self) -> bool {
        let has_lost_something = !self.left_out().is_empty()
            || self.catalogue.listeners.len() > 1
            || self.diagnostics.iter().any(Diagnostic::is_error);
        self.catalogue.listeners.iter().all(|listener| match &listener.surface {
            Surface::Mcp(mcp) => mcp.all.tools.is_empty() && mcp.all.resources.is_empty() && mcp.all.prompts.is_empty(),
            Surface::Rest(rest) => rest.routes.is_empty(),
            Surface::Skill(skills) => skills.is_empty(),
            // The official engine serves a file that declares nothing else.
            Surface::Control(_) => has_lost_something,
        })
    }

    /// Prints the diagnostics in as much detail as fits a screen.
    pub fn explain(&self, is_fatal: bool) {
        let findings = self.findings();
        if is_fatal && findings.len() <= SHOWN_IN_FULL && !logs::is_json() {
            return print_aside(report::snippets(&findings, &self.sources, takes_colour(&std::io::stderr())));
        }
        let say = if is_fatal { logs::error } else { logs::warning };
        report::grouped(&findings, self.left_out()).iter().for_each(|group| say(group));
    }
}
