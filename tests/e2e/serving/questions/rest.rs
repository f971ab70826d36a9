//! Questions over REST.

use reqwest::blocking::Response;
use serde_json::{Value, json};

use super::{HELD, KEY, Library, REST, WITHDRAWN, accept, withdrawn};
use crate::support::{Server, client};

/// The question's `Location`, and its body.
fn ask(server: &Server, id: &str) -> (String, Value) {
    let response = client().delete(server.url(REST, &format!("/books/{id}"))).send().unwrap();
    assert_eq!((response.status().as_u16(), &response.headers()["cache-control"]), (202, &"no-store".parse().unwrap()));
    (response.headers()["location"].to_str().unwrap().to_owned(), response.json().unwrap())
}

fn post(server: &Server, location: &str, body: Value) -> Response {
    client().post(server.url(REST, location)).json(&body).send().unwrap()
}

fn answer(result: Value) -> Value {
    json!({"inputResponses": {"confirm": result}})
}

#[test]
fn an_answer_is_posted_once_to_the_location() {
    let library = Library::new();
    let server = library.serve(&[]);
    let (location, body) = ask(&server, "7");
    assert_eq!(body["inputRequests"]["confirm"]["params"]["message"], "Withdraw Dune?");
    assert_eq!(client().get(server.url(REST, &location)).send().unwrap().status(), 405);
    for malformed in [json!({}), answer(json!(5)), answer(json!({"action": "accept", "content": {"reason": 1}}))] {
        assert_eq!(post(&server, &location, malformed).status(), 400);
    }
    for forged in [&format!("{location}AA"), "/_ikanos/executions/x.y", &location.replace('.', "~")] {
        assert_eq!(post(&server, forged, answer(accept())).status(), 410);
    }
    assert_eq!(library.writes(), HELD);
    assert_eq!(post(&server, &location, answer(accept())).json::<Value>().unwrap(), withdrawn());
    assert_eq!(post(&server, &location, answer(accept())).status(), 410);
    assert_eq!(library.writes(), WITHDRAWN);
}

#[test]
fn a_refusal_is_a_conflict() {
    let library = Library::new();
    let server = library.serve(&[]);
    let (location, _) = ask(&server, "7");
    assert_eq!(post(&server, &location, answer(json!({"action": "decline"}))).status(), 409);
    assert_eq!(post(&server, &location, answer(accept())).status(), 410);
    assert_eq!(library.writes(), HELD);
}

#[test]
fn a_state_too_long_for_a_url_travels_in_the_body() {
    let library = Library::new().env("NAFTIKO_SEALING_KEY", KEY);
    let (server, replica) = (library.serve(&["--stateless"]), library.serve(&["--stateless"]));
    let (location, _) = ask(&server, "long");
    assert!(location.len() < 100);
    assert_eq!(post(&server, &location, answer(accept())).status(), 200);

    let ((location, asked), mut body) = (ask(&server, "long"), answer(accept()));
    assert_eq!(post(&replica, &location, body.clone()).status(), 410);
    body["requestState"] = asked["requestState"].clone();
    assert_eq!(post(&replica, &location, body).json::<Value>().unwrap(), withdrawn());
    assert_eq!(library.writes(), ["POST /holds/long", "DELETE /books/long"].repeat(2));
}

#[test]
fn the_location_stays_under_the_mount_and_the_guard() {
    let library = Library::new().env("TOKEN", "hush");
    let guard = "authentication: {type: bearer, token: '{{env.TOKEN}}'}";
    library.edit("port: 8080", &format!("port: 8080\n      path: /v1\n      {guard}"));
    let server = library.serve(&[]);
    let asked = client().delete(server.url(REST, "/v1/books/7")).bearer_auth("hush").send().unwrap();
    let location = asked.headers()["location"].to_str().unwrap();
    assert!(location.starts_with("/v1/_ikanos/executions/"), "{location}");
    assert_eq!(post(&server, location, answer(accept())).status(), 401);
    let answered =
        client().post(server.url(REST, location)).bearer_auth("hush").json(&answer(accept())).send().unwrap();
    assert_eq!(answered.json::<Value>().unwrap(), withdrawn());
}
