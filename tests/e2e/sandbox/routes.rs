//! The service's routes where the SDKs do not go: guards, old routes and bad requests.

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::sandbox_service::Service;
use crate::support::assert_contains;

fn status(request: RequestBuilder) -> u16 {
    request.send().unwrap().status().as_u16()
}

fn body(request: RequestBuilder) -> Value {
    request.send().unwrap().json().unwrap()
}

#[test]
fn every_route_demands_its_key_or_token() {
    let service = Service::ready(&["--max-sandboxes=2"]);
    let (mine, other) = (service.create(), service.create());
    for path in ["/v2/sandboxes", &format!("/sandboxes/{}", mine.member("sandboxID")), "/files?path=x", "/health"] {
        assert_eq!(status(service.bare(Method::GET, path)), 401, "{path}");
        assert_eq!(status(service.bare(Method::GET, path).header("x-api-key", "e2b_00")), 401, "{path}");
    }
    for (port, refused, accepted) in [(49983, 401, 204), (49999, 403, 200)] {
        let health = || mine.routed(Method::GET, port, "/health");
        assert_eq!(status(health()), refused);
        assert_eq!(status(health().header("x-access-token", other.member("envdAccessToken"))), refused);
        assert_eq!(status(health().header("e2b-traffic-access-token", other.member("trafficAccessToken"))), refused);
        assert_eq!(status(mine.request(Method::GET, port, "/health")), accepted);
    }
    assert_eq!(status(mine.request(Method::POST, 0, "/pause")), 400);

    assert_eq!(service.try_create().status(), 429);
    assert_eq!(status(service.api(Method::DELETE, &format!("/sandboxes/{}", other.member("sandboxID")))), 204);
    let gone = body(other.request(Method::GET, 49983, "/health"));
    assert_eq!((&gone["code"], &gone["port"]), (&json!(502), &Value::Null));
    service.create();
}

#[test]
fn the_old_routes_answer() {
    let service = Service::ready(&[]);
    let request =
        json!({"templateID": "base", "timeout": 300, "secure": true, "metadata": {"k": "v"}, "envVars": null});
    let id = body(service.api(Method::POST, "/sandboxes").json(&request))["sandboxID"].as_str().unwrap().to_owned();
    let post = |action: &str, body| status(service.api(Method::POST, &format!("/sandboxes/{id}/{action}")).json(&body));
    let listed = || body(service.api(Method::GET, "/sandboxes?metadata=k%3Dv")).as_array().unwrap().len();

    assert_eq!((post("connect", json!({"timeout": 300})), listed()), (200, 1));
    assert_eq!(post("connect", json!({"timeout": u64::MAX})), 400);
    assert_eq!(post("timeout", json!({"timeout": u64::MAX})), 204);
    assert_eq!((post("pause", json!({"memory": true})), listed()), (204, 0));
    assert_eq!((post("resume", json!({"timeout": 300})), post("resume", json!({}))), (201, 409));
    assert_eq!((post("pause", json!({})), post("connect", json!({"timeout": 300}))), (204, 201));
}

#[test]
fn bad_requests_name_their_fault() {
    let service = Service::ready(&[]);
    for (request, code, part) in [
        (json!({}), 400, "templateID"),
        (json!({"templateID": "mine"}), 404, "only code-interpreter-v1, base, desktop"),
        (json!({"templateID": "base", "envVars": {"A=B": "c"}}), 400, "A=B"),
    ] {
        let refusal = body(service.api(Method::POST, "/v2/sandboxes").json(&request));
        assert_eq!(refusal["code"], code);
        assert_contains(refusal["message"].as_str().unwrap(), part);
    }
    assert_eq!(status(service.api(Method::GET, "/v2/sandboxes?limit=0")), 400);

    let sandbox = service.create();
    assert_eq!(sandbox.execute(json!({"language": "python"})).status(), 422);
    assert_eq!(sandbox.execute(json!({"code": "1", "language": "python", "context_id": "x"})).status(), 400);
    assert_eq!(sandbox.execute(json!({"code": "1", "context_id": "x"})).status(), 404);
}

#[test]
fn a_server_that_code_starts_can_be_reached_with_the_token() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    assert_eq!(body(sandbox.request(Method::GET, 8000, "/page"))["port"], 8000);
    let serve = "import http.server as h, threading\nopen('page', 'w').write('hello')\n\
                 threading.Thread(target=h.HTTPServer(('', 8000), h.SimpleHTTPRequestHandler).serve_forever).start()";
    sandbox.printed("python", serve);
    assert_eq!(sandbox.request(Method::GET, 8000, "/page").send().unwrap().text().unwrap(), "hello");
    assert_eq!(status(sandbox.routed(Method::GET, 8000, "/page")), 403);
}

#[test]
fn the_sizes_of_limits_count_in_1024s() {
    let service = Service::ready(&["--sandbox-total-memory=1GB", "--sandbox-memory=0.5g", "--sandbox-disk=64 MB"]);
    let path = format!("/sandboxes/{}", service.create().member("sandboxID"));
    let shown: Value = service.api(Method::GET, &path).send().unwrap().json().unwrap();
    assert_eq!((&shown["memoryMB"], &shown["diskSizeMB"]), (&json!(1024), &json!(64)));
    for size in ["512", "0G", "-1G", "G", "99999999999999G"] {
        crate::support::run(&["sandbox", "serve", &format!("--sandbox-memory={size}")]).exits(2).says("1M or more");
    }
}
