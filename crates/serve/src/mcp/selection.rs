//! Which tools a request is shown: the rules, a file's `toolSearch`, and `?toolSearch=` and `?tags=` on the URL.

use http::request::Parts;
use naftiko_engine::Access;
use naftiko_plan::{McpView, Operation, Unlisted};
use rmcp::ErrorData;

pub(super) struct Selection<'v> {
    offer: &'v McpView,
    access: Access<'v>,
    is_deferred: bool,
    /// Any of them. All tools, if empty.
    tags: Vec<String>,
}

impl<'v> Selection<'v> {
    pub fn new(offer: &'v McpView, access: Access<'v>, head: Option<&Parts>) -> Result<Self, ErrorData> {
        let search = offer.search.as_deref();
        let mut selection =
            Selection { offer, access, is_deferred: search.is_some_and(|it| it.is_deferred), tags: Vec::new() };
        let may_select = search.is_some_and(|it| it.client_selectable);
        for (key, value) in
            form_urlencoded::parse(head.and_then(|head| head.uri.query()).unwrap_or_default().as_bytes())
        {
            match (&*key, &*value) {
                ("tags", _) => selection
                    .tags
                    .extend(value.split(',').map(|tag| tag.trim().to_owned()).filter(|tag| !tag.is_empty())),
                ("toolSearch", "listed" | "deferred") if may_select => selection.is_deferred = value == "deferred",
                ("toolSearch", other) if may_select && !other.is_empty() => {
                    return Err(ErrorData::invalid_params(
                        "`toolSearch` on the URL takes `listed` or `deferred`",
                        None,
                    ));
                }
                _ => {}
            }
        }
        Ok(selection)
    }

    /// Whether the rules leave the built-in tools nothing to stand for.
    fn is_closed(&self, Unlisted { tools, .. }: &Unlisted) -> bool {
        !tools.is_empty() && !tools.values().any(|tool| self.access.allows(&tool.authorization))
    }

    pub fn shows(&self, name: &str, tool: &Operation) -> bool {
        match (&self.offer.search, &self.offer.unlisted) {
            _ if !self.access.allows(&tool.authorization) => false,
            (_, Some(unlisted)) if !tool.is_declared() && self.is_closed(unlisted) => false,
            // The tools of `--tools` stand for all others, whatever their tags.
            (None, Some(_)) => true,
            (Some(search), _) if name == &*search.search_name || name == &*search.call_name => self.is_deferred,
            (_, Some(unlisted)) if self.is_deferred && unlisted.tools.contains_key(name) => false,
            _ => {
                self.tags.is_empty()
                    || tool.tags.iter().any(|own| self.tags.iter().any(|tag| tag.eq_ignore_ascii_case(own)))
            }
        }
    }
}
