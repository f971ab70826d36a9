//! The official way to fetch every page of a list.

use serde_json::{Value, json};

use crate::key::{Key, key};
use crate::reader::{Definitions, Read, Reader};
use crate::record::{choice, record};
use crate::{Node, Text};

choice! {
    PaginationStyle {
        Cursor = "cursor",
        NextLink = "nextLink",
        Page = "page",
        Offset = "offset",
    }
}

record! {
    /// How to fetch every page. The result is an array of all the items, or else the call fails.
    Pagination("`pagination`") {
        /// How the next page is asked for. The key of the same name has the details.
        style: Option<PaginationStyle> = key("style"),
        /// A JSONPath to a page's array.
        items: Option<Text> = key("items"),
        /// For `style: cursor`.
        cursor: Option<CursorPaging> = key("cursor"),
        /// For `style: nextLink`.
        next_link: Option<LinkPaging> = key("nextLink"),
        /// For `style: page`.
        page: Option<CountedPaging> = key("page"),
        /// For `style: offset`.
        offset: Option<CountedPaging> = key("offset"),
        /// How many items to ask for in each page.
        page_size: Option<PageSize> = key("pageSize"),
        /// A list of more pages fails the call. The default is 20.
        max_pages: Option<u32> = key("maxPages"),
        /// A list of more items fails the call. The default is 10,000.
        max_items: Option<u32> = key("maxItems"),
    }
}

record! {
    /// Pages that each name the next by a cursor.
    CursorPaging("`cursor`") {
        /// Where a page has the cursor.
        from: Option<PagePart> = key("from").required(),
        /// The parameter that carries it back.
        param: Option<Text> = key("param"),
        /// The header that carries it back.
        header: Option<Text> = key("header"),
    }
}

record! {
    /// Pages that each link to the next.
    LinkPaging("`nextLink`") {
        /// Where a page has the link. A header is read as `Link` is.
        from: Option<PagePart> = key("from").required(),
    }
}

record! {
    /// Pages that are asked for by number or by offset.
    CountedPaging("`page` or `offset`") {
        /// The parameter that carries the number.
        param: Text = key("param").required(),
        /// The first page number or offset. The defaults are 1 and 0.
        start: Option<u32> = key("start"),
        /// Where a page says how many pages there are, or with `offset` how many items.
        total: Option<PagePart> = key("total"),
    }
}

record! {
    /// How many items to ask for in each page.
    PageSize("`pageSize`") {
        /// The query parameter.
        param: Text = key("param").required(),
        /// Its value.
        value: u32 = key("value").required(),
    }
}

record! {
    /// A header of the reply.
    PageHeader("a place in a page") {
        /// Its name.
        header: Text = key("header").required(),
    }
}

/// A JSONPath, or `{header: NAME}`.
#[derive(Clone, Debug)]
pub enum PagePart {
    Path(Text),
    Header(Text),
}

impl Read for PagePart {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if node.is_map() {
            PageHeader::read(node, reader).map(|it| PagePart::Header(it.header))
        } else {
            Read::read(node, reader).map(PagePart::Path)
        }
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"type": "string"}, PageHeader::schema(key, definitions)]})
    }
}
