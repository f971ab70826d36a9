//! MariaDB's types and stored procedures.

use super::*;

const SCHEMA: &str = "
create table things (
    id uuid, big bigint unsigned, price decimal(40, 20), padded decimal(6, 2) zerofill, ratio float, ok boolean,
    flag bit(1), bits bit(12), mood enum('calm', 'wild'), doc json, note longtext, day date, at timestamp(6) null,
    local datetime, span time(3), year year, photo blob
);
create table log (n int check (n > 0));
delimiter //
create function sneak() returns int begin insert into log values (1); return 1; end //
create procedure wipe() truncate log //
create procedure note(inout n int, out half decimal(30, 1), in lists int) begin
    insert into log values (n);
    if lists > 0 then select seq from seq_1_to_3; end if;
    if lists > 1 then select 'more'; end if;
    set half = n / 2, n = n + 1;
end //";

const PROCEDURES: &str = r#"
procedures:
  add: {statement: "insert into things values (VALUES)", readOnly: false, inputParameters: INPUTS}
  find:
    statement: |
      select * from things # Why? {{not}}
      where price = {{price}} and big = {{big}} and json_contains({{moods}}, json_array(mood)) and note <> 'it\'s'
    inputParameters: {price: {type: number}, big: {type: integer}, moods: {type: array}}
  by-note: {statement: "select id from things where note = {{note}}", inputParameters: {note: {}}}
  built: {statement: "select json_object('a', 1) as doc", jsonColumns: [doc]}
  sneak: {statement: select sneak()}
  wipe: {storedProcedure: wipe, readOnly: true}
  note:
    storedProcedure: shop.note
    readOnly: false
    inputParameters: {n: {type: integer, position: 1}, lists: {type: integer, position: 3}}
    outParameters: {next: {position: 1, sqlType: INTEGER}, half: {position: 2, sqlType: DECIMAL}}
  absent: {storedProcedure: absent, readOnly: true}
pool: {maxSize: 1}
"#;

#[test]
fn types_come_back_as_they_went_in_and_stored_procedures_run() {
    let database = Database::new(Kind::MariaDb, SCHEMA);
    let thing = exact(
        r#"{"id": "0b0e7c1e-6f0b-4d55-9a5e-3c1d2f4a6b7c", "big": 18446744073709551615,
        "price": 12345678901234567890.12345678901234567890, "padded": 0.50, "ratio": 0.1, "ok": true, "flag": false,
        "bits": 2049, "mood": "wild", "doc": {"n": 1.50, "list": [1, "é😀"]}, "note": "[1]", "day": "2030-01-31",
        "at": "2030-01-31T21:30:00.25+09:00", "local": "2030-01-31T14:30:00", "span": "-100:00:01.5", "year": 2030,
        "photo": "AP8Q"}"#,
    );
    let names: Vec<&str> = thing.as_object().unwrap().keys().map(String::as_str).collect();
    let mut inputs: Value = names.iter().map(|name| (*name, json!({"required": false}))).collect();
    (inputs["photo"]["sqlType"], inputs["at"]["sqlType"]) = (json!("BLOB"), json!("TIMESTAMP_WITH_TIMEZONE"));
    (inputs["flag"]["type"], inputs["bits"]["type"]) = (json!("boolean"), json!("integer"));
    let values = names.iter().map(|name| format!("{{{{{name}}}}}")).collect::<Vec<_>>().join(", ");
    let procedures = PROCEDURES.replace("VALUES", &values).replace("INPUTS", &inputs.to_string());
    let url = format!("jdbc:mariadb://127.0.0.1:{}/shop?timezone=+09:00", database.port);
    let connection = format!("connection: {{url: '{url}', username: clerk, password: '{{{{env.PASS}}}}'}}");
    let mut tools = Tools(folder("", &(procedures + &connection)).env("PASS", PASSWORD).stdio(&["db.yaml"]));
    tools.0.server.wait_for_log("PROCEDURE absent does not exist");

    let mut sent = thing.clone();
    sent["at"] = json!("2030-01-31T12:30:00.25Z");
    tools.result("add", sent);
    assert_eq!(database.sql("select at, hex(photo) from things"), "2030-01-31 12:30:00.250000\t00FF10");
    let mut wanted = json!({"price": thing["price"], "big": thing["big"], "moods": ["wild"]});
    assert_eq!(tools.rows("find", wanted.clone()), json!([thing]));
    wanted["price"] = exact("12345678901234567890.12345678901234567891");
    assert_eq!(tools.rows("find", wanted), json!([]));
    for zero in [json!(0), json!(false), json!(0.0)] {
        assert_eq!(tools.rows("by-note", json!({"note": zero})), json!([]));
    }
    assert_eq!(tools.rows("built", json!({})), json!([{"doc": {"a": 1}}]));
    for wrong in [json!({"mood": "odd"}), json!({"year": "soon"}), json!({"day": "soon"})] {
        tools.fails("add", wrong, "(SQLSTATE 22");
    }

    let noted = tools.result("note", json!({"n": 3, "lists": 0}));
    assert_eq!(noted, json!({"rows": [], "rowCount": 0, "out": {"next": 4, "half": 1.5}}));
    let noted = tools.result("note", json!({"n": 5, "lists": 2}));
    assert_eq!(noted["rows"], json!([{"seq": 1}, {"seq": 2}, {"seq": 3}]));
    assert_eq!(noted["out"], json!({"next": 6, "half": 2.5}));
    assert_contains(noted["_notice"].as_str().unwrap(), "gave 2 results");
    tools.fails("note", json!({"n": 0, "lists": 0}), "SQLSTATE 23000");
    for tool in ["sneak", "wipe"] {
        tools.fails(tool, json!({}), "READ ONLY transaction");
    }
    assert_eq!(database.sql("select n from log"), "3\n5");
}

#[test]
fn a_date_time_keeps_its_offset() {
    let procedures = "
procedures:
  at:
    statement: select unix_timestamp({{a}}) = 1896067800 as same
    inputParameters: {a: {type: string, format: date-time}}
";
    let database = Database::new(Kind::MariaDb, "select 1");
    assert_eq!(
        Tools::of(&database, procedures).rows("at", json!({"a": "2030-01-31T14:30:00+09:00"})),
        json!([{"same": 1}])
    );
}
