//! The operations of a `type: graphql` upstream.

use super::named::named_operation;
use crate::key::key;
use crate::record::{choice, record};
use crate::{Pairs, Text};

choice! { PartialData { Fail = "fail", Allow = "allow", } }

named_operation! {
    /// A query or a mutation.
    GraphqlOperation("a GraphQL operation") {
        /// The GraphQL document. It is sent as it stands, and inputs travel as its variables.
        document: Option<Text> = key("document"),
        /// Several documents by name, of which `select` picks one for each call.
        documents: Pairs<Text> = key("documents"),
        /// Which of `documents` is sent.
        select: Option<DocumentChoice> = key("select"),
        /// The operation to run, in a document that has several.
        operation_name: Option<Text> = key("operationName"),
        /// Whether it only reads. By default it does if every document is a query.
        read_only: Option<bool> = key("readOnly"),
        /// `allow` takes a reply that has both `errors` and some data. The default is `fail`.
        partial_data: Option<PartialData> = key("partialData"),
    }
}

record! {
    /// Picks a document by whether an input is given.
    DocumentChoice("`select`") {
        /// The name of an input.
        when: Text = key("when").required(),
        /// The document to send if that input has a value.
        then: Text = key("then").required(),
        /// The document to send if it has none.
        otherwise: Text = key("else").required(),
    }
}
