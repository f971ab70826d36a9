//! Which tools a request is shown: a file's `toolSearch`, and `?toolSearch=` and `?tags=` on the URL.

use http::request::Parts;
use naftiko_plan::{McpView, Operation};
use rmcp::ErrorData;

pub(super) struct Selection<'v> {
    offer: &'v McpView,
    is_deferred: bool,
    /// Any of them. All tools, if empty.
    tags: Vec<String>,
}

impl<'v> Selection<'v> {
    pub fn new(offer: &'v McpView, head: Option<&Parts>) -> Result<Self, ErrorData> {
        let search = offer.search.as_deref();
        let mut selection = Selection { offer, is_deferred: search.is_some_and(|it| it.is_deferred), tags: Vec::new() };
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

    pub fn shows(&self, name: &str, tool: &Operation) -> bool {
        match (&self.offer.search, &self.offer.unlisted) {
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
