//! A migration that is killed leaves the store as it was, or wholly migrated. `script/try-upgrade` kills one at
//! every write.

use peaklog_tests::{Workspace, skip};

use super::{column, copy_of, open_store, stored::lines};

/// The calls to kill it at, and the step from one try to the next.
const KILLS: [(&str, usize); 2] = [("pwrite64", 37), ("fsync,fdatasync,ftruncate", 1)];

/// The version and the definitions of a copy of the store, which SQLite recovers as it would the store itself.
fn schema(work: &Workspace) -> Vec<String> {
    work.shell("rm -rf copy; cp -R log copy").ok();
    let sql = "SELECT 'version ' || user_version FROM pragma_user_version
               UNION ALL SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY 1";
    column(&open_store(work.path("copy/log.sqlite")), sql)
}

#[test]
fn the_first_releases_store_is_whole_after_a_kill() {
    let work = copy_of("0.1.0");
    if work.shell("strace -o /dev/null true").code != Some(0) {
        return skip("strace is not installed, or may not trace");
    }
    let answers = lines(&work, "answers.jsonl");
    let frozen = &answers.iter().find(|asked| asked["args"][0] == "check").unwrap()["answer"];
    let old = schema(&work);
    work.shell("cp -a log before; peaklog key list --dir log").ok();
    let new = schema(&work);

    let mut left = Vec::new();
    for (calls, step) in KILLS {
        for nth in (1..).step_by(step) {
            let killed = work.shell(&format!(
                "rm -r log; cp -a before log
                 strace -f -o /dev/null -e trace={calls} -e inject={calls}:signal=KILL:when={nth} \\
                     peaklog key list --dir log; exit"
            ));
            if killed.code == Some(0) {
                break;
            }
            killed.exit(137);
            let found = schema(&work);
            assert!(found == old || found == new, "a kill at {calls} {nth} left half a migration");
            left.push(found);
            let checked = work.run(&["check", "--no-chain", "--dir", "log", "--json"]).ok().json();
            for name in ["size", "root", "runs", "events"] {
                assert_eq!(checked[name], frozen[name], "{name} after a kill at {calls} {nth}");
            }
        }
    }
    assert!(old != new && left.contains(&old) && left.contains(&new));
}

#[test]
fn damage_that_only_a_twin_index_showed_is_still_found() {
    let work = copy_of("0.1.0");
    // While its definition is changed, the index is not kept up with the table.
    let redefine = |columns: &str| {
        let sql = format!(
            "PRAGMA writable_schema = ON;
             UPDATE sqlite_schema SET sql = 'CREATE INDEX reads_twin ON reads ({columns})' WHERE name = 'reads_twin'"
        );
        open_store(work.path("log/log.sqlite")).execute_batch(&sql).unwrap();
    };
    redefine("first, last, listed");
    open_store(work.path("log/log.sqlite")).execute("UPDATE reads SET after = after + 1", []).unwrap();
    redefine("first, last, after");
    work.run(&["check", "--no-chain", "--dir", "log"]).exit(1).says("reads");
}
