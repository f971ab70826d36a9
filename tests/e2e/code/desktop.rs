//! The desktop.

use serde_json::json;

use super::Tools;
use super::stand_in::{CREATE, StandIn};

const DESKTOP: &str = "builtin:extras/desktop";
const PRESS: &str = "e2b-desktop-press";

#[test]
fn a_desktop_is_kept_from_call_to_call_and_a_new_one_is_announced() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[DESKTOP]);
    let key = json!({"key": "enter"});
    assert_eq!(mcp.ok(PRESS, key.clone()), json!({"sandboxID": "s1", "newDesktop": true, "pressed": "Return"}));
    assert_eq!(mcp.ok(PRESS, key.clone()), json!({"sandboxID": "s1", "pressed": "Return"}));
    assert_eq!(e2b.sent(CREATE)[0].json()["templateID"], "desktop");
    mcp.fails("e2b-desktop-stream-url", json!({}), "--sandbox-public=desktops");
    e2b.expire("s1");
    assert_eq!(mcp.ok(PRESS, key), json!({"sandboxID": "s2", "newDesktop": true, "pressed": "Return"}));

    // `call` leaves its desktop for the next call, and takes none that a server will kill.
    for _ in 0..2 {
        let run = e2b.folder().run(&["call", DESKTOP, "e2b-desktop-stream-url", "--sandbox-public=desktops"]).exits(0);
        assert!(run.json()["url"].as_str().unwrap().starts_with("https://6080-s3.e2b.app/vnc.html?"), "{run:?}");
    }
}

#[test]
fn bad_arguments_start_no_desktop() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[DESKTOP]);
    mcp.fails(PRESS, json!({"key": "a exec xterm"}), "`key` must be");
    mcp.fails("e2b-desktop-type", json!({"text": "x".repeat(5000)}), "Type at most 1100");
    mcp.fails("e2b-desktop-scroll", json!({"direction": "sideways"}), "`direction` must be");
    mcp.fails("e2b-desktop-scroll", json!({"amount": 500}), "at most 100");
    assert!(e2b.seen().is_empty());
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod local {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::super::{COMMAND, WORKSPACE};
    use super::*;
    use crate::support::{Folder, Mcp, wait_until};

    #[test]
    fn typed_text_shows_in_a_screenshot() {
        let folder = Folder::with(&[]);
        let mut mcp = folder.stdio(&[DESKTOP]);
        mcp.ok("e2b-desktop-type", json!({"text": "echo harbour $((1200 + 34))"}));
        mcp.ok(PRESS, json!({"key": "Enter"}));
        wait_until("the shell's answer can be read on the screen", || {
            let shot = mcp.call("e2b-desktop-screenshot", json!({}));
            assert_eq!([&shot["structuredContent"]["width"], &shot["structuredContent"]["height"]], [1024, 768]);
            folder.write("screen.png", BASE64_STANDARD.decode(shot["content"][1]["data"].as_str().unwrap()).unwrap());
            let mut reader = std::process::Command::new("tesseract");
            let read = reader.arg(folder.path("screen.png")).arg("-").env("OMP_THREAD_LIMIT", "1").output();
            String::from_utf8_lossy(&read.expect("tesseract is installed").stdout).contains("harbour 1234")
        });
    }

    #[test]
    fn a_program_gets_every_click_and_key() {
        let mut mcp = Folder::with(&[]).stdio(&[DESKTOP, WORKSPACE]);
        let id = mcp.ok("e2b-desktop-screenshot", json!({}))["sandboxID"].take();
        let shell = |command: &str| json!({"sandboxID": id, "command": command});
        let watch = "xev -geometry 1024x768+0+0 -bw 0 -event button -event keyboard > events";
        mcp.ok(COMMAND, json!({"sandboxID": id, "command": watch, "background": true}));
        mcp.ok(COMMAND, shell("xdotool search --sync --onlyvisible --name 'Event Tester'"));
        for (tool, arguments) in [
            ("left-click", json!({"x": 0, "y": 0})),
            ("right-click", json!({"x": 1023, "y": 767})),
            ("double-click", json!({"x": 300, "y": 200})),
            ("scroll", json!({})),
            ("scroll", json!({"direction": "Up", "amount": 2})),
            ("type", json!({"text": "-a\r\nb\n"})),
            ("press", json!({"key": "Ctrl+/"})),
        ] {
            mcp.ok(&format!("e2b-desktop-{tool}"), arguments);
        }
        let presses =
            r"grep -A2 -E '^(Button|Key)Press' events | grep -oP 'root:\(\K\d+,\d+|button \d|keysym \w+, \K\w+'";
        let seen =
            mcp.ok(COMMAND, shell(presses))["stdout"].as_str().unwrap().replace('\n', " ").replace("300,200 ", "");
        assert_eq!(
            seen.trim_end(),
            "0,0 button 1 1023,767 button 3 button 1 button 1 button 5 button 4 button 4 \
             minus a Return b Return Control_L slash"
        );
        mcp.fails("e2b-desktop-left-click", json!({"x": 1024, "y": 5}), "off the screen, which is 1024 by 768");
        mcp.fails(PRESS, json!({"key": "anykey"}), "X has no key for `anykey`");
    }

    #[test]
    fn the_stream_demands_its_password() {
        let mut mcp = Folder::with(&[]).stdio(&[DESKTOP, WORKSPACE]);
        let stream = mcp.ok("e2b-desktop-stream-url", json!({}));
        assert_eq!(mcp.ok("e2b-desktop-stream-url", json!({}))["url"], stream["url"]);
        let url = stream["url"].as_str().unwrap();
        assert_eq!(url.split_once("&password=").unwrap().1.len(), 8);
        assert!(super::super::preview::open(url).text().unwrap().contains("noVNC"));
        // After the versions, the server lists its ways to log in. There is one, number 2, which is a password.
        let greet = "exec 3<>/dev/tcp/127.0.0.1/5900; echo 'RFB 003.008' >&3; head -c14 <&3 | tail -c2 | od -An -tu1";
        let ways = mcp.ok(COMMAND, json!({"sandboxID": stream["sandboxID"], "command": greet}));
        assert_eq!(ways["stdout"].as_str().unwrap().split_whitespace().collect::<Vec<_>>(), ["1", "2"]);
    }

    #[test]
    fn missing_programs_are_named_with_their_packages() {
        let script = std::fs::read_to_string(crate::support::repository("crates/e2b/scripts/desktop.sh")).unwrap();
        let command = format!("PATH=/nowhere\n{script}\nscreenshot");
        let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
        let result = mcp.fails(COMMAND, json!({"command": command}), "lacks: Xvfb xdotool scrot xterm");
        crate::support::assert_contains(result["stderr"].as_str().unwrap(), "apt install xvfb xdotool scrot xterm");
    }
}
