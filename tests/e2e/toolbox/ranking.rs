//! What `search-tools` finds, one rule at a time.

use super::*;
use crate::support::StdioMcp;

/// A name, a description and the inputs.
const TOOLS: [(&str, &str, &str); 13] = [
    ("outlook", "Gives the weather for a town.", ""),
    ("speller", "Gives help with spelling.", ""),
    ("coins", "Quotes a cryptocurrency.", ""),
    ("enter", "Login with a key.", ""),
    ("quote", "Prices a parcel.", "{name: speed, type: string, description: Which carrier., enum: [overnight]}"),
    ("shuffled", "Rate of a report, then the exchange.", ""),
    ("together", "Report of the exchange rate.", ""),
    ("archiver", "Archives an overdue supplier invoice.", ""),
    ("printer", "Prints an overdue supplier invoice.", ""),
    ("stamper", "Stamps an overdue supplier invoice.", ""),
    ("dispatcher", "Faxes a page to the auditor.", ""),
    ("tianqi", "查询城市的天气", ""),
    ("manual", "", ""),
];

fn catalogue() -> (Folder, StdioMcp) {
    let mut file = "naftiko: 1.0.0-alpha2\ncapability:\n  exposes:\n  - type: mcp\n    port: 9090\n".to_owned();
    file += "    namespace: odds\n    tools:\n";
    for (name, description, inputs) in TOOLS {
        let result = "[{name: done, type: string, value: ok}]";
        file += &format!(
            "    - {{name: {name}, description: '{description}', inputParameters: [{inputs}], outputParameters: {result}}}\n"
        );
    }
    let folder = Folder::with(&[("odds.yaml", &file)]);
    let mcp = folder.stdio(&["odds.yaml", "--tools", "search"]);
    (folder, mcp)
}

#[test]
fn a_tool_is_found_by_words_that_its_description_lacks() {
    let (_folder, mut mcp) = catalogue();
    for (query, tool) in [
        ("I need help: will it rain tomorrow?", "outlook"),
        ("crypto", "coins"),
        ("log in", "enter"),
        ("overnight", "quote"),
        ("carriers", "quote"),
        ("exchange rate", "together"),
        ("北京天气", "tianqi"),
        ("manuals", "manual"),
    ] {
        assert_eq!(search(&mut mcp, query).first().map(String::as_str), Some(tool), "{query}");
    }
}

#[test]
fn each_step_of_a_task_gets_a_tool_near_the_top() {
    let (_folder, mut mcp) = catalogue();
    let task = "Hello. It is Monday. Print each overdue supplier invoice. Then fax the auditor.";
    assert_eq!(search(&mut mcp, task)[..2], ["printer", "dispatcher"]);
    let one_clause = "print each overdue supplier invoice to fax the auditor";
    assert_eq!(search(&mut mcp, one_clause)[..2], ["printer", "stamper"]);
}

#[test]
fn any_text_is_a_query() {
    let (_folder, mut mcp) = catalogue();
    for query in [" ", "?! . ;", "zzzzzz", "ééééééé 🚢", "<b>"] {
        assert_eq!(search(&mut mcp, query), [""; 0], "{query}");
    }
    let long = format!("weather {}", "naïve é ".repeat(20_000));
    assert_eq!(search(&mut mcp, &long), ["outlook"]);
}

#[test]
fn an_imported_tool_is_found_by_a_member_of_a_shared_schema() {
    let document = "
openapi: 3.1.0
info: {title: Pets, version: '1'}
servers: [{url: 'http://127.0.0.1:9'}]
paths:
  /pets:
    post: {operationId: adopt, requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}}}
    get: {operationId: browse}
components:
  schemas:
    Pet: {oneOf: [{$ref: '#/components/schemas/Dog'}, {type: object}]}
    Dog: {type: object, properties: {bark: {type: boolean}, friend: {$ref: '#/components/schemas/Pet'}}}
";
    let folder = Folder::with(&[("api.yaml", document)]);
    folder.run(&["import", "openapi", "api.yaml", "-o", "pets.yaml"]).exits(0);
    assert_eq!(search(&mut folder.stdio(&["pets.yaml", "--tools", "search"]), "barking"), ["adopt"]);
}
