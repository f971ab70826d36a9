//! What an MCP adapter offers beyond tools and resources: search, apps and its card.

use crate::key::key;
use crate::record::{choice, record};
use crate::{Spanned, Text};

choice! {
    SearchMode {
        Listed = "listed",
        Deferred = "deferred",
    }
}

choice! {
    Audience {
        Model = "model",
        App = "app",
    }
}

record! {
    /// Lets a model find tools, and not be shown them all.
    ToolSearch("`toolSearch`") {
        /// `listed` shows every tool. `deferred` shows the pinned ones, and two that find and call the rest.
        mode: Option<SearchMode> = key("mode"),
        /// Whether a client may pick the mode, with `?toolSearch=MODE`. True by default.
        client_selectable: Option<bool> = key("clientSelectable"),
        /// How many tools a search gives unless it says, up to 50. The default is 5.
        max_results: Option<Spanned<u32>> = key("maxResults"),
        /// The most calls in one batch, up to 20. The default is 5.
        max_tool_calls: Option<Spanned<u32>> = key("maxToolCalls"),
        /// Tools that are pinned.
        always_listed: Vec<Text> = key("alwaysListed"),
        /// Whether tools that may be destructive are deferred too. By default they are pinned.
        defer_destructive: Option<bool> = key("deferDestructive"),
        /// The default is `search-tools`.
        search_tool_name: Option<Text> = key("searchToolName"),
        /// The default is `call-tool`.
        call_tool_name: Option<Text> = key("callToolName"),
    }
}

record! {
    /// MCP Apps: the page that shows a tool's result, or what such a page may do.
    Ui("`ui`") {
        /// On a tool: the `ui://` resource that shows its result.
        resource_uri: Option<Text> = key("resourceUri"),
        /// On a tool: who may call it. The default is both.
        visibility: Vec<Audience> = key("visibility").filled(),
        /// On a resource: the origins that the page may use.
        csp: Option<ContentPolicy> = key("csp"),
        /// On a resource: what the page asks the browser for.
        permissions: Option<PagePermissions> = key("permissions"),
        /// On a resource: the origin that the host should give the page.
        domain: Option<Text> = key("domain"),
        /// On a resource: whether the host should frame the page.
        prefers_border: Option<bool> = key("prefersBorder"),
    }
}

record! {
    /// The origins that a page may use.
    ContentPolicy("`csp`") {
        /// For its requests.
        connect: Vec<Text> = key("connectDomains"),
        /// For its scripts, styles, images and fonts.
        resources: Vec<Text> = key("resourceDomains"),
        /// For its frames.
        frames: Vec<Text> = key("frameDomains"),
        /// For its `base` element.
        base: Vec<Text> = key("baseUriDomains"),
    }
}

record! {
    /// What a page asks the browser for.
    PagePermissions("`permissions`") {
        /// The camera.
        camera: Option<bool> = key("camera"),
        /// The microphone.
        microphone: Option<bool> = key("microphone"),
        /// The user's position.
        geolocation: Option<bool> = key("geolocation"),
        /// Writing to the clipboard.
        clipboard_write: Option<bool> = key("clipboardWrite"),
    }
}

record! {
    /// The server card, which tells clients and registries how to connect.
    Card("`card`") {
        /// As `publisher/name`. The default is made of `info.publisher` and the adapter's namespace.
        name: Option<Text> = key("name"),
        /// The default is `info.version`.
        version: Option<Text> = key("version"),
        /// Where clients reach the server. The default is `--public-url`, or else the request's own host.
        url: Option<Text> = key("url"),
        /// The default is the title in `info`.
        title: Option<Text> = key("title"),
        /// At most 100 characters. The default is the adapter's.
        description: Option<Text> = key("description"),
        /// The default is `info.websiteUrl`.
        website: Option<Text> = key("websiteUrl"),
        /// The default is `info.repositoryUrl`.
        repository: Option<Text> = key("repositoryUrl"),
        /// The default is `info.icons`.
        icons: Option<Vec<Icon>> = key("icons"),
        /// Whether the card is behind the adapter's `authentication`. By default anyone may read it.
        authenticated: Option<bool> = key("authenticated"),
    }
}

record! {
    /// A picture for the server card.
    Icon("an icon") {
        /// Its URL.
        src: Text = key("src").required(),
        /// Its media type.
        mime_type: Option<Text> = key("mimeType"),
        /// Such as `48x48`.
        sizes: Vec<Text> = key("sizes"),
        /// `light` or `dark`.
        theme: Option<Text> = key("theme"),
    }
}
