//! Each reply format, from an upstream's bytes to a tool's result.

use serde_json::{Value, json};

use crate::support::{Folder, Reply, Run, Upstream};

const CAPABILITY: &str = r#"
naftiko: "1.0.0-alpha2"
capability:
  consumes:
    - type: http
      namespace: port
      description: A port authority.
      baseUri: UPSTREAM
      resources:
        - name: report
          path: /report
          operations:
            - { name: read, method: GET, FORMAT }
  exposes:
    - type: mcp
      port: 9090
      namespace: tools
      tools:
        - name: read
          description: Reads the report.
          steps:
            - { type: call, name: reply, call: port.read }
          mappings:
            - { targetName: value, value: $.reply }
          outputParameters:
            - { name: value }
"#;

const PROTO: &str = r#"syntax = "proto3";
import "google/protobuf/timestamp.proto";
message Ship {
  enum Kind { TUG = 0; FERRY = 1; }
  string ship_name = 1;
  int64 imo = 2;
  repeated int32 berths = 3;
  Kind kind = 4;
  int32 crew = 5;
  google.protobuf.Timestamp seen = 6;
  Ship escort = 7;
}
message Other { string unused = 1; }"#;

const AVSC: &str = r#"{"type": "record", "name": "Ship", "fields": [
  {"name": "name", "type": "string"},
  {"name": "crew", "type": "int"},
  {"name": "fee", "type": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}},
  {"name": "escort", "type": ["null", "Ship"]}]}"#;
const AVRO_RECORD: &[u8] = b"\x06Ada\x0e\x04\x04\xe2\x00";

fn folder(format: &str, upstream: &str) -> Folder {
    let file = CAPABILITY.replace("UPSTREAM", upstream).replace("FORMAT", &format!("outputRawFormat: {format}"));
    Folder::with(&[("port.yaml", &file), ("ship.proto", PROTO), ("ship.avsc", AVSC)])
}

fn call(format: &str, content_type: &str, body: impl Into<Vec<u8>>) -> Run {
    let reply = Reply::new(content_type, body);
    let upstream = Upstream::start(move |_| reply.clone());
    folder(format, &upstream.url).run(&["call", "port.yaml", "read"])
}

#[track_caller]
fn read(format: &str, body: impl Into<Vec<u8>>) -> Value {
    call(format, "application/octet-stream", body).exits(0).json()["value"].take()
}

#[track_caller]
fn refuses(format: &str, body: impl Into<Vec<u8>>, cause: &str) {
    call(format, "application/octet-stream", body).exits(1).says(cause);
}

#[test]
fn xml_drops_its_root_and_gathers_siblings() {
    let page = r#"<?xml version="1.0"?><!-- fleet -->
        <f:fleet xmlns:f="urn:f" xmlns:xsi="urn:xsi" size="2 &amp; up">
          <f:ship>Ada &lt;&#233;&gt;</f:ship><note/><f:ship flag="NO"><![CDATA[a<b]]></f:ship><owner xsi:nil="true"/>
        </f:fleet>"#;
    let ships = json!(["Ada <é>", {"flag": "NO", "": "a<b"}]);
    assert_eq!(read("xml", page), json!({"size": "2 & up", "ship": ships, "note": "", "owner": null}));
}

#[test]
fn broken_or_greedy_xml_is_refused() {
    refuses("xml", "<a>\n<b>1</b>", "line 2: it ends inside <a>");
    refuses("xml", "<a/><b/>", "second root");
    refuses("xml", r#"{"a": 1}"#, "outside the root");
    refuses("xml", r#"<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>"#, "`&e;` is not one of");
    refuses("xml", "<a>".repeat(50_000), "deeper than 128");
}

#[test]
fn yaml_is_typed_and_gives_its_first_document() {
    let value = read("yaml", "flag: NO\nimo: 123456789012345678901\nok: true\n---\nsecond: 1\n");
    assert_eq!(value.to_string(), r#"{"flag":"NO","imo":123456789012345678901,"ok":true}"#);
    refuses("yaml", "[".repeat(50_000), "deeper than 128");
}

#[test]
fn delimited_rows_are_keyed_by_the_first() {
    let rows = json!([{"name": "Ada, \"the\"\nfirst", "n": "007", "n_2": "1"}, {"name": "Bo", "n": "", "n_2": ""}]);
    for (format, delimiter) in [("csv", ","), ("tsv", "\t"), ("psv", "|")] {
        let text = "name;n;n\r\n\"Ada, \"\"the\"\"\nfirst\";007;1\r\n\r\nBo\r\n".replace(';', delimiter);
        assert_eq!(read(format, text), rows, "{format}");
    }
    for text in ["name;n\nAda;1,5\n", "name\tn\nAda\t1,5\n", "sep=|\r\nname|n\r\nAda|1,5", "name,n\n  \nAda,\"1,5\""] {
        assert_eq!(read("csv", text), json!([{"name": "Ada", "n": "1,5"}]), "{text}");
    }
    assert_eq!(read("csv", "\"a;b\"\n1;2\n"), json!([{"a;b": "1;2"}]));
    assert_eq!(read("csv", "a;b\nx;y\nz\n"), json!([{"a;b": "x;y"}, {"a;b": "z"}]));
    assert_eq!(read("csv", "\"a\";\"b,x\"\n\"1\";\"2\"\n"), json!([{"a": "1", "b,x": "2"}]));
    assert_eq!(read("tsv", "a;b\nx;y\n"), json!([{"a;b": "x;y"}]));
    assert_eq!(read("tsv", "a\n\"q\nr\n"), json!([{"a": "\"q"}, {"a": "r"}]));
    refuses("csv", "a\n\"q\nr\n", "a quote is never closed");
    assert_eq!(read("csv", "name,n\n"), json!([]));
    refuses("csv", "name,n\nAda,1\nBo, the second,2\n", "row 3 has 3 values under 2 headers");
}

#[test]
fn csv_as_spreadsheets_and_people_write_it() {
    for text in ["name, n\nAda, \"1,5\"\n", "Report,\n,\nname,n\nAda,\"1,5\"\n", "name; n\r\nAda; 1,5\r\n"] {
        assert_eq!(read("csv", text), json!([{"name": "Ada", "n": "1,5"}]), "{text}");
    }
    assert_eq!(read("csv", "a, b\n5\" wide, \"x, \"\"y\"\", z\"\n"), json!([{"a": "5\" wide", "b": "x, \"y\", z"}]));
    assert_eq!(read("csv", "a,b\nx, y\n"), json!([{"a": "x", "b": " y"}]));
    assert_eq!(read("csv", "name;price, EUR\nStar;1,5\n"), json!([{"name": "Star", "price, EUR": "1,5"}]));
    assert_eq!(read("csv", "a,b;c\nx,y;z\n"), json!([{"a": "x", "b;c": "y;z"}]));
    assert_eq!(read("csv", "a;b;c\n1;2\n"), json!([{"a": "1", "b": "2", "c": ""}]));
    assert_eq!(read("csv", "name,\nAda,7\n"), json!([{"name": "Ada", "": "7"}]));
    refuses("csv", "<!DOCTYPE html>\n<p>Please log in</p>", "HTML page");
}

#[test]
fn a_sloppy_media_type_keeps_its_type_and_its_charset() {
    for content_type in [
        "TEXT/CSV;CHARSET=KOI8-R",
        "text/csv; charset=koi8-r;",
        "text/csv ; charset = koi8-r",
        "text/csv; charset='koi8-r'",
        "text/csv; header; charset=koi8-r",
        "text/csv;; name=a b.csv; charset=\"koi8-r\"",
        "text/csv charset=koi8-r",
        "text/csv; charset=koi8-r, text/csv",
    ] {
        assert_eq!(
            undeclared(content_type, b"b\n\xd1\n").exits(0).json()["value"],
            json!([{"b": "я"}]),
            "{content_type}"
        );
    }
    for content_type in
        ["application/json;", "Application/JSON ; utf-8", "application/json, application/json", "a/b+json; v", "json"]
    {
        assert_eq!(undeclared(content_type, "12").exits(0).json()["value"], 12, "{content_type}");
    }
}

#[test]
fn json_is_recoded_only_where_it_is_not_utf8() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (content_type, body) in [
        ("application/json; charset=latin1", r#"["Å"]"#.into()),
        ("application/json; charset=latin1", b"[\"\xc5\"]".to_vec()),
        ("application/json", wide("\u{feff}[\"Å\"]")),
        ("application/json", wide(r#"["Å"]"#)),
    ] {
        assert_eq!(undeclared(content_type, body).exits(0).json()["value"], json!(["Å"]), "{content_type}");
    }
    undeclared("application/json", b"[\"\xc5\"]").exits(1).says("is not valid JSON");
}

/// Calls an operation that has no `outputRawFormat`, so that the reply's label decides.
fn undeclared(content_type: &str, body: impl Into<Vec<u8>>) -> Run {
    let (content_type, body) = (content_type.to_owned(), body.into());
    let upstream = Upstream::start(move |_| Reply::new(&content_type, body.clone()));
    let file = CAPABILITY.replace("UPSTREAM", &upstream.url).replace(", FORMAT", "");
    Folder::with(&[("port.yaml", &file)]).run(&["call", "port.yaml", "read"])
}

#[test]
fn every_charset_gives_the_same_text() {
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    for (content_type, body) in [
        ("text/csv", "\u{feff}port\nÅs\n".into()),
        ("text/csv; charset=latin1", "\u{feff}port\nÅs\n".into()),
        ("text/csv", wide("\u{feff}port\r\nÅs\r\n", u16::to_le_bytes)),
        ("text/csv", wide("port\nÅs\n", u16::to_be_bytes)),
        ("text/csv; Charset=\"macintosh\"", b"port\n\x81s\n".to_vec()),
        ("text/csv", b"port\n\xc5s\n".to_vec()),
    ] {
        assert_eq!(call("csv", content_type, body).exits(0).json()["value"], json!([{"port": "Ås"}]), "{content_type}");
    }
    assert_eq!(read("xml", b"<?xml version='1.0' encoding='koi8-r'?><a><b>\xd1</b></a>"), json!({"b": "я"}));
    let page = b"<meta charset=koi8-r><table><tr><th>b<tr><td>\xd1</table>";
    assert_eq!(read("html", page), json!({"tables": [[{"b": "я"}]]}));
    assert_eq!(read("json", "\u{feff}{\"a\": 1}"), json!({"a": 1}));
    call("csv", "text/csv; charset=utf-8", b"port\n\xc5s\n").exits(1).says("claims to be UTF-8");
}

#[test]
fn html_gives_its_tables() {
    let page = "<table><tr><td>layout</table>
        <div id=fleet><table><thead><tr><th> Name <th>Port</thead>
          <tr><td><b>A</b>da<br>II<td>Oslo &amp; Ås<td>extra<tr><th>Total<td>1<tr><td>Bo</table></div>
        <table class=fees><tr><th>Fee<tr><td>12</table>";
    let fleet = json!([{"Name": "Ada II", "Port": "Oslo & Ås"}, {"Name": "Bo", "Port": ""}]);
    assert_eq!(read("html", page), json!({"tables": [fleet, [{"Fee": "12"}]]}));
    assert_eq!(read("html, outputSchema: '#fleet, #fleet table'", page), json!({"tables": [fleet]}));
    assert_eq!(read("html, outputSchema: table.fees", page), json!({"tables": [[{"Fee": "12"}]]}));
    refuses("html", "<div>".repeat(200_000), "deeper than 512");
}

#[test]
fn markdown_gives_front_matter_tables_and_sections() {
    let page = "---\ntitle: Log\nweek: 4\n---\nDropped.\n\n# Fleet\nAll *is* `well`.\n\n- one\n- two\n\n```\ncode\n```\n\n\
        | Name | Port |\n|-|-|\n| **Ada** |\n\n## Fees\nNone.\n";
    let fees = json!({"heading": "Fees", "level": 2, "content": "None."});
    let whole = json!({
        "frontMatter": {"title": "Log", "week": 4},
        "tables": [[{"Name": "Ada", "Port": ""}]],
        "sections": [{"heading": "Fleet", "level": 1, "content": "All is well.\none\ntwo"}, fees],
    });
    assert_eq!(read("markdown", page), whole);
    assert_eq!(read("markdown", format!("\u{feff}{}", page.replace('\n', "\r\n"))), whole);
    assert_eq!(read("markdown, outputSchema: Fee", page)["sections"], json!([fees]));
    assert_eq!(read("markdown", format!("# A\n{} b", ">".repeat(50_000)))["sections"][0]["content"], "b");
}

#[test]
fn protobuf_is_read_as_the_first_message() {
    let format = "protobuf, outputSchema: ship.proto";
    let bytes = b"\x0a\x03Ada\x10\x81\x80\x80\x80\x80\x80\x80\x10\x1a\x02\x01\x02\x20\x01\x32\x02\x08\x3c";
    let ship = json!({
        "ship_name": "Ada", "imo": 9_007_199_254_740_993_u64, "berths": [1, 2], "kind": "FERRY", "crew": 0,
        "seen": "1970-01-01T00:01:00Z",
    });
    assert_eq!(read(format, bytes), ship);
    refuses(format, &bytes[..4], "cannot be read as protobuf");
}

#[test]
fn avro_is_one_record_or_a_container() {
    let format = "avro, outputSchema: ship.avsc";
    let ship = r#"{"name":"Ada","crew":7,"fee":12.50,"escort":null}"#;
    assert_eq!(read(format, AVRO_RECORD).to_string(), ship);

    let length = |count: usize| [(count << 1) as u8 | 0x80, (count >> 6) as u8];
    let header = [b"Obj\x01\x02\x16avro.schema", &length(AVSC.len())[..], AVSC.as_bytes(), b"\x00", &[7; 16]].concat();
    let container =
        [&header, &b"\x04"[..], &length(2 * AVRO_RECORD.len()), AVRO_RECORD, AVRO_RECORD, &[7; 16]].concat();
    assert_eq!(read(format, container).to_string(), format!("[{ship},{ship}]"));

    refuses(format, [AVRO_RECORD, b"more"].concat(), "4 bytes are left");
    refuses(format, &AVRO_RECORD[..3], "cannot be read as avro");
    refuses(format, b"\x00\x00\x02\x01\x02".repeat(50_000), "recursion");
}

#[test]
fn validate_reports_a_bad_schema_or_selector() {
    for (format, cause) in [
        ("html, outputSchema: 'table >> ['", "is not a CSS selector"),
        ("protobuf, outputSchema: ship.avsc", "not a Protobuf schema: line 1"),
        ("avro, outputSchema: ship.proto", "not an Avro schema"),
        ("avro", "outputSchema"),
    ] {
        folder(format, "http://127.0.0.1:9").run(&["validate", "port.yaml"]).exits(1).says(cause);
    }
}
