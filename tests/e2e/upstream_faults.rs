//! Upstreams that misbehave below the level of a well-formed reply.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::json;

use crate::support::{Folder, Mcp, PATIENCE, Server, assert_contains, client, text};

const CAPABILITY: &str = r#"
naftiko: 1.0.0-alpha2
binds: [{namespace: env, keys: {KEY: KEY}}]
capability:
  consumes:
    - type: http
      namespace: api
      baseUri: UPSTREAM
      retry: {backoff: 1ms}
      authentication: {type: apikey, key: key, value: "{{KEY}}", placement: query}
      resources:
        - path: /{fault}
          operations: [{name: patient, timeout: 10m}, {name: hasty, timeout: 200ms}]
    - type: http
      namespace: closed
      baseUri: CLOSED
      retry: {backoff: 1ms}
      authentication: {type: apikey, key: key, value: "{{KEY}}", placement: query}
      resources: [{path: "/{fault}", operations: [{name: refused}]}]
  exposes:
    - type: mcp
      namespace: faults
      port: 9090
      tools:
        - {name: patient, call: api.patient}
        - {name: hasty, call: api.hasty}
        - {name: refused, call: closed.refused}
"#;

const SECRET: &str = "planted-key-7f3a";

/// The tool, the fault, REST's status and a part of the error.
const FAULTS: &[(&str, &str, u16, &str)] = &[
    ("refused", "any", 502, "could not connect"),
    ("hasty", "hang", 504, "200ms"),
    ("hasty", "trickle", 504, "200ms"),
    ("patient", "close", 502, "got no reply"),
    ("patient", "garbage", 502, "got no reply"),
    ("patient", "reset", 502, "broke off"),
    ("patient", "short", 502, "broke off"),
    ("patient", "overlong", 502, "not valid JSON"),
    ("patient", "huge", 502, "--max-reply-size"),
    ("patient", "endless", 502, "--max-reply-size"),
    ("patient", "bomb", 502, "--max-reply-size"),
    ("patient", "loop", 502, "more than 10 times"),
    ("patient", "bad-json", 502, "not valid JSON"),
    ("patient", "bad-utf8", 502, "utf-8"),
    ("patient", "deep", 502, "--max-json-depth"),
    ("patient", "trace", 500, "(cut;"),
];

struct Rig {
    server: Server,
    /// `waiting` when a request begins to hang, and `hung up` when its connection closes.
    events: Receiver<&'static str>,
    /// Bound and not listening, so that connections are refused and no other test can take the port.
    _closed: tokio::net::TcpSocket,
    _folder: Folder,
}

impl Rig {
    fn start(flags: &[&str]) -> Rig {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let closed = tokio::net::TcpSocket::new_v4().unwrap();
        closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let file = CAPABILITY
            .replace("UPSTREAM", &format!("http://{}", listener.local_addr().unwrap()))
            .replace("CLOSED", &format!("http://{}", closed.local_addr().unwrap()));
        let (report, events) = channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let report = report.clone();
                std::thread::spawn(move || misbehave(stream, &report));
            }
        });
        let folder = Folder::with(&[("faults.yaml", &file)]).env("KEY", SECRET);
        let fixed = ["faults.yaml", "--expose=rest=8080", "--max-reply-size=1MiB", "--log-level=trace"];
        let server = folder.serve(&[&fixed, flags].concat(), &[9090, 8080]);
        Rig { server, events, _closed: closed, _folder: folder }
    }

    fn rest(&self, tool: &str, fault: &str) -> (u16, String) {
        let request = client().post(self.server.url(8080, &format!("/tools/{tool}")));
        let response = request.json(&json!({"fault": fault})).send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    /// A call that lasts until the returned connection is dropped.
    fn hanging_call(&self) -> TcpStream {
        let mut caller = TcpStream::connect(("127.0.0.1", self.server.port(8080))).unwrap();
        let (head, body) = ("POST /tools/patient HTTP/1.1\r\nHost: localhost", r#"{"fault":"hang"}"#);
        write!(caller, "{head}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        assert_eq!(self.events.recv_timeout(PATIENCE), Ok("waiting"));
        caller
    }
}

fn misbehave(mut stream: TcpStream, report: &Sender<&'static str>) -> std::io::Result<()> {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fault = head.first().and_then(|line| line.split(['/', '?']).nth(1)).unwrap_or_default();
    let open = |status: u16, header: &str| {
        format!("HTTP/1.1 {status} X\r\nContent-Type: application/json\r\nConnection: close\r\n{header}\r\n\r\n")
    };
    let whole =
        |status, body: &[u8]| [open(status, &format!("Content-Length: {}", body.len())).as_bytes(), body].concat();
    let chunked = open(200, "Transfer-Encoding: chunked");
    let reply: Vec<u8> = match fault {
        "hang" => {
            let _ = report.send("waiting");
            let _ = stream.read(&mut [0]);
            let _ = report.send("hung up");
            return Ok(());
        }
        "trickle" | "endless" => {
            stream.write_all(chunked.as_bytes())?;
            let (size, pause) = if fault == "trickle" { (1, 20) } else { (1 << 16, 0) };
            loop {
                stream.write_all(format!("{size:x}\r\n{}\r\n", " ".repeat(size)).as_bytes())?;
                std::thread::sleep(Duration::from_millis(pause));
            }
        }
        "close" => Vec::new(),
        "garbage" => b"\x00\x01 not HTTP\r\n\r\n".into(),
        "reset" => format!("{chunked}5\r\n[1,2,\r\n").into(),
        "short" => format!("{}[1]", open(200, "Content-Length: 100")).into(),
        "overlong" => format!("{}[1,2,3]", open(200, "Content-Length: 3")).into(),
        "huge" => open(200, "Content-Length: 999999999999").into(),
        "bomb" => {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packer.write_all(&vec![b' '; (1 << 20) + 1])?;
            [open(200, "Content-Encoding: gzip").into(), packer.finish()?].concat()
        }
        "loop" => open(302, "Location: /loop\r\nContent-Length: 0").into(),
        "bad-json" => whole(200, b"{\"a\":"),
        "bad-utf8" => whole(200, b"[\"\xff\"]"),
        "deep" => whole(200, format!("{}{}", "[".repeat(50_000), "]".repeat(50_000)).as_bytes()),
        // Wherever the cut falls, it falls in or beside the secret.
        "trace" => whole(500, format!("{SECRET} ").repeat(20_000).as_bytes()),
        _ => whole(200, b"[true]"),
    };
    stream.write_all(&reply)
}

#[test]
fn each_fault_gets_its_error_and_the_next_call_works() {
    let rig = Rig::start(&[]);
    let mut mcp = rig.server.mcp(9090);
    for &(tool, fault, expected_status, part) in FAULTS {
        let (status, body) = rig.rest(tool, fault);
        assert_eq!(status, expected_status, "{fault}: {body:.300}");
        assert_contains(&body, part);
        let result = mcp.call(tool, json!({"fault": fault}));
        assert_eq!(result["isError"], true, "{fault}");
        assert_contains(&text(&result), part);
        assert!(body.len() < 80_000 && text(&result).len() < 3_000, "{fault}: the error is not bounded");
        assert!(!body.contains("plan") && !text(&result).contains("plan"), "{fault}: a part of the secret shows");
        assert_eq!(rig.rest("patient", "fine"), (200, "[true]".to_owned()), "after {fault}");
    }
    assert!(!rig.server.stderr().contains(SECRET));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_under_faults() {
    let rig = Rig::start(&[]);
    let resident_kib_after = |rounds| {
        for _ in 0..rounds {
            for fault in ["endless", "reset", "short", "deep", "close"] {
                assert_eq!(rig.rest("patient", fault).0, 502);
            }
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", rig.server.child.id())).unwrap();
        status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap()
    };
    // Keeping what these rounds read would take over 100 MiB.
    let (warm, later) = (resident_kib_after(20), resident_kib_after(100));
    assert!(later < warm + 30 * 1024, "{warm} KiB grew to {later} KiB");
}

#[test]
fn a_caller_who_hangs_up_cancels_the_upstream_request() {
    let rig = Rig::start(&[]);
    drop(rig.hanging_call());
    assert_eq!(rig.events.recv_timeout(PATIENCE), Ok("hung up"));
    rig.server.wait_for_log("cancelled");
}

#[test]
fn calls_beyond_the_limit_are_refused_until_one_ends() {
    let rig = Rig::start(&["--max-calls=1"]);
    let caller = rig.hanging_call();
    let (status, body) = rig.rest("patient", "fine");
    assert_eq!(status, 503);
    assert_contains(&body, "--max-calls");
    drop(caller);
    crate::support::wait_until("the slot is free", || rig.rest("patient", "fine").0 == 200);
}

#[test]
fn a_slow_upstream_leaves_slots_for_the_others() {
    let rig = Rig::start(&["--max-calls=8"]);
    let _callers: Vec<_> = (0..7).map(|_| rig.hanging_call()).collect();
    assert_eq!(rig.rest("patient", "fine").0, 503);
    assert_contains(&rig.rest("refused", "any").1, "could not connect");
}
