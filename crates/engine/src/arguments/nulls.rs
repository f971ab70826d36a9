//! What null means in a member that is optional and whose schema does not name null.

use naftiko_plan::{Catalogue, Expr, Method, Operation};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nulls {
    /// A model that must fill in every member writes null for those that it would leave out.
    LeaveOut,
    /// In a JSON merge patch it removes the member, so it is sent.
    Remove,
    /// In any other patch it could mean "keep" or "clear", so the schema's refusal stands.
    Unclear,
}

impl Nulls {
    pub fn of(operation: &Operation, catalogue: &Catalogue) -> Nulls {
        let is_merge_patch = |value: &Expr| matches!(value, Expr::Const(text) if text.as_str().is_some_and(|text| text.contains("merge-patch")));
        let requests = catalogue.callees(operation).filter_map(|(_, callee)| callee.request.as_http());
        let each = requests.map(|request| {
            let media_type = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
            match media_type {
                Some(header) if is_merge_patch(&header.value) => Nulls::Remove,
                _ if request.method == Method::Patch => Nulls::Unclear,
                _ => Nulls::LeaveOut,
            }
        });
        each.max().unwrap_or(Nulls::LeaveOut)
    }
}

/// A merge patch as its schema speaks of it. A list is replaced whole, so a null inside one is a value.
pub(super) fn drop_removals(patch: &mut Value) {
    if let Value::Object(members) = patch {
        members.retain(|_, member| !member.is_null());
        members.values_mut().for_each(drop_removals);
    }
}
