//! An MCP adapter's `toolSearch`.

use naftiko_spec::model::{self, Adapter, SearchMode};
use naftiko_spec::{Code, Spanned, Text};

use super::operation::action_name;
use super::skill::check_is_tool;
use crate::ToolSearch;
use crate::report::{Checked, Report, all};

pub fn search(spec: &model::ToolSearch, adapter: &Adapter, report: &mut Report) -> Checked<ToolSearch> {
    let pinned =
        all(spec.always_listed.iter().map(|name| check_is_tool(name, adapter, report).map(|()| name.value.clone())));
    let max_results = count("maxResults", spec.max_results, 50, report);
    let max_calls = count("maxToolCalls", spec.max_tool_calls, 20, report);
    let name = |written: &Option<Text>, usual| written.clone().unwrap_or_else(|| Text::new(usual, spec.span));
    let (search, call) = (name(&spec.search_tool_name, "search-tools"), name(&spec.call_tool_name, "call-tool"));
    let names = || adapter.tools.iter().filter_map(action_name).chain([search.clone(), call.clone()]);
    if let Some(taken) = [&search, &call].into_iter().find(|own| names().filter(|it| it.value == own.value).count() > 1)
    {
        let help = "rename the tool, or set `searchToolName` and `callToolName`";
        return report.fail(
            Code::DuplicateName,
            taken.span,
            format!("`toolSearch` needs the name `{taken}`, which is taken"),
            help,
        );
    }
    Ok(ToolSearch {
        is_deferred: spec.mode == Some(SearchMode::Deferred),
        client_selectable: spec.client_selectable != Some(false),
        max_results: max_results?,
        max_calls: max_calls?,
        pinned: pinned?,
        defers_destructive: spec.defer_destructive == Some(true),
        search_name: search.value,
        call_name: call.value,
    })
}

fn count(key: &str, written: Option<Spanned<u32>>, most: u32, report: &mut Report) -> Checked<u32> {
    match written {
        Some(Spanned { value, span }) if !(1..=most).contains(&value) => {
            report.fail(Code::InvalidValue, span, format!("`{key}` cannot be {value}"), format!("write 1 to {most}"))
        }
        written => Ok(written.map_or(5, |it| it.value)),
    }
}
