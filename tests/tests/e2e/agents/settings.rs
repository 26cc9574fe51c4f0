//! `peaklog hook install` and its undoing.

use std::fs;

use peaklog_tests::{Running, Workspace};
use serde_json::{Value, json};

use super::{bodies, payload};

const CLAUDE: &str = ".claude/settings.json";

fn command<'a>(settings: &'a Value, event: &str) -> &'a str {
    settings["hooks"][event].as_array().unwrap().last().unwrap()["hooks"][0]["command"].as_str().unwrap()
}

#[test]
fn installed_commands_record_from_any_folder_and_fail_the_right_way() {
    let work = Workspace::with_log();
    work.run(&["hook", "install", "claude-code", "codex", "gemini-cli"]).ok();
    work.write("deep/er/file", "");
    for (agent, file, before, stop, timeout) in [
        ("claude-code", CLAUDE, "PreToolUse", "Stop", 60),
        ("codex", ".codex/hooks.json", "PreToolUse", "Stop", 60),
        ("gemini-cli", ".gemini/settings.json", "BeforeTool", "AfterAgent", 60_000),
    ] {
        let settings = work.read_json(file);
        assert_eq!(settings["hooks"][before][0]["hooks"][0]["timeout"], timeout);
        let guarded = settings.to_string().matches("onFailure").count();
        assert_eq!(
            guarded,
            usize::from(settings["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"] == "block")
        );
        assert_eq!(guarded, usize::from(before == "PreToolUse"));
        let run = |setup: &str, event: &str| {
            let script = format!("{setup}; {}", command(&settings, event));
            Running::start(
                work.program("sh").args(["-c", &script]),
                payload(&work, agent, event, json!({})).as_bytes(),
            )
            .finish()
        };
        run("cd deep/er", before).ok();
        assert_eq!(bodies(&work, agent, "run_open"), [json!({"principal": agent})]);
        run("PATH=/nowhere", before).exit(2).notes("peaklog");
        run("peaklog() { return 137; }", before).exit(2).notes("must not run");
        run("PATH=/nowhere", stop).exit(1).notes("peaklog");
        run("exec </dev/null", stop).exit(1).notes("could not record");
    }
    work.run(&["hook", "uninstall"]).ok();
    assert!([".claude", ".codex", ".gemini"].iter().all(|folder| !work.path(folder).exists()));
    work.run(&["hook", "uninstall"]).ok().says("no hooks");
}

#[test]
fn settings_come_back_byte_for_byte() {
    let work = Workspace::with_log();
    let theirs =
        r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint // hook --agent codex x"}]}"#;
    for original in [
        format!(
            "{{\n    \"z\": 12345678901234567890123,\n    \"hooks\": {{\"PreToolUse\": [{theirs}]}},\n    \"a\": 1.0\n}}\n"
        ),
        "\u{feff}{\r\n\t\"model\": \"é\\\"\"\r\n}\r\n".into(),
        "// Ours.\n{\n  /* é */ \"a\": 1 // Why.\n}".into(),
        "{ // Nothing yet.\n}\n".into(),
        "{\n  // Nothing yet.\n}\n".into(),
        " {\n\n // Nothing yet.\n }".into(),
    ] {
        work.write(CLAUDE, &original);
        work.run(&["hook", "install"]).ok().says("added");
        let installed = work.read(CLAUDE);
        assert_eq!(installed.matches("exit 2").count(), 1);
        assert_eq!(installed.contains(theirs), original.contains(theirs));
        work.run(&["hook", "install"]).ok().says("already");
        work.run(&["hook", "uninstall"]).ok();
        assert_eq!(work.read(CLAUDE), original, "{installed}");
    }
}

#[test]
fn later_edits_and_links_survive() {
    let work = Workspace::with_log();
    work.shell(
        "mkdir .claude; echo '{}' >real.json; chmod 600 real.json; ln -s ../real.json .claude/settings.json",
    )
    .ok();
    work.run(&["hook", "install"]).ok();
    let mut settings = work.read_json("real.json");
    let theirs = json!({"type": "command", "command": "theirs"});
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    work.write("real.json", settings.to_string());
    work.run(&["hook", "uninstall"]).ok();
    assert_eq!(work.read_json("real.json"), json!({"hooks": {"Stop": [{"hooks": [theirs]}]}}));
    work.shell("test -L .claude/settings.json; ls -l real.json").ok().says("-rw-------");
}

#[test]
fn settings_that_are_not_understood_are_left_alone() {
    let work = Workspace::with_log();
    for (bytes, why) in [
        (&b"{\"a\": 1,}"[..], "bad JSON"),
        (b"[]", "no JSON object"),
        (b"{\"hooks\": {\"Stop\": 3}}", "\"Stop\" is not a list"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ] {
        work.write(CLAUDE, bytes);
        work.run(&["hook", "install"]).exit(2).notes(why);
        assert_eq!(fs::read(work.path(CLAUDE)).unwrap(), bytes);
    }
}

#[test]
fn the_log_is_checked_and_remembered() {
    let work = Workspace::empty();
    work.run(&["hook", "install"]).exit(2).notes("there is no log");
    work.run(&["hook", "install", "--node", "http://me:SECRET@127.0.0.1"]).exit(2).hides("SECRET");
    assert!(!work.path(".claude").exists());

    work.run(&["init", "--dir", "it's $here"]).ok();
    work.run(&["hook", "install", "--dir", "it's $here"]).ok();
    work.write("call", payload(&work, "s", "PreToolUse", json!({})));
    work.shell(&format!("exec <call; cd /; {}", command(&work.read_json(CLAUDE), "PreToolUse"))).ok();
}

#[test]
fn the_users_hooks_record_in_any_folder_and_never_twice() {
    let work = Workspace::with_log();
    work.run(&["hook", "install"]).ok().notes("--user");
    work.run(&["hook", "install", "--user"]).ok().says("home/.claude/settings.json");
    let own = command(&work.read_json("../home/.claude/settings.json"), "PreToolUse").to_owned();
    let project = command(&work.read_json(CLAUDE), "PreToolUse").to_owned();
    work.write("call", payload(&work, "s", "PreToolUse", json!({"tool_name": "Read"})));
    let intents_after = |script: String| {
        work.shell(&script).ok();
        bodies(&work, "s", "intent").len()
    };
    assert_eq!(intents_after(format!("({own}) <call & ({project}) <call; wait $!")), 1);
    assert_eq!(intents_after(format!("({project}) <call; ({own}) <call")), 2);
    assert_eq!(intents_after(format!("exec 3<call 4<call; cd /; ({own}) <&3; ({own}) <&4")), 4);
    work.run(&["hook", "uninstall", "--user"]).ok();
    assert!(!work.path("../home/.claude").exists() && work.path(CLAUDE).exists());
}
