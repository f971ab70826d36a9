//! AWS signatures, which OpenAPI has no type for. Documents describe them as an API key with Amazon's extension.

use serde_json::{Value, json};

use super::binds::Binds;
use super::document::Document;
use super::part::Part;

/// The parts of a signature, which some documents list as parameters.
pub const PARAMETERS: [&str; 7] = [
    "x-amz-algorithm",
    "x-amz-content-sha256",
    "x-amz-credential",
    "x-amz-date",
    "x-amz-security-token",
    "x-amz-signature",
    "x-amz-signedheaders",
];

pub fn is_signature(scheme: Part<'_>) -> bool {
    scheme.get("x-amazon-apigateway-authtype").text().is_some_and(|kind| kind.eq_ignore_ascii_case("awsSigv4"))
}

/// AWS's hosts name the service and then the region, as in `abc.execute-api.eu-west-1.amazonaws.com`.
pub fn authentication(document: &Document, base: &str, binds: &mut Binds) -> Value {
    let host = url::Url::parse(base).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
    let mut labels: Vec<&str> = host.split_once(".amazonaws.").map_or(Vec::new(), |(own, _)| own.split('.').collect());
    let region = labels.pop_if(|label| label.contains('-') && label.ends_with(|c: char| c.is_ascii_digit()));
    let service = document.root().get("info").get("x-serviceName").text().or(labels.pop());
    json!({
        "type": "awsSigV4",
        "accessKeyId": binds.template("access key id"),
        "secretAccessKey": binds.template("secret access key"),
        "region": region.map_or_else(|| binds.public_template("region"), str::to_owned),
        "service": service.unwrap_or("execute-api"),
    })
}
