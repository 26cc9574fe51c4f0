//! Repositories that record in one log are kept apart.

use peaklog_tests::{Workspace, needs};
use serde_json::{Value, json};

use super::{ask, bare_project, each, git, use_tool};

/// The runs `shop` and `blog` have each read `issue.md` in a repository of that name, and committed the same change.
fn two_repositories() -> Workspace {
    let work = bare_project();
    let log = work.path(".peaklog");
    let work = work.env("PEAKLOG_DIR", log);
    for name in ["shop", "blog"] {
        git(
            &work,
            &format!(
                "git init -q {name}; cd {name}; peaklog git install; echo {name} >issue.md; git add .; git commit -qm Start"
            ),
        );
        use_tool(&work, name, "Read", json!({"file_path": format!("{name}/issue.md")}));
        git(&work, &format!("cd {name}; as {name} add fix; echo edited >issue.md"));
    }
    work
}

fn answer(work: &Workspace, folder: &str, question: &str) -> Value {
    git(work, &format!("cd {folder}; peaklog {question} --json")).json()
}

#[test]
fn a_path_means_the_file_in_its_own_repository() {
    needs!("git");
    let work = two_repositories();
    let influence = answer(&work, "shop", "influenced issue.md");
    assert_eq!(each(&influence["runs"], "run"), ["shop"]);
    assert_eq!(influence["elsewhere"], json!(["blog"]));
    assert_eq!(each(&answer(&work, ".", "influenced blog/issue.md")["runs"], "run"), ["blog"]);
    git(&work, "cd shop; peaklog influenced issue.md --all-repositories")
        .says("2 runs")
        .says("  in the repository");

    // A clone is the same repository, and so is a shallow one with the same remote.
    git(&work, "git clone -q shop clone; git clone -q --depth 1 file://$PWD/shop shallow");
    assert_eq!(each(&answer(&work, "clone", "influenced issue.md --transitive")["runs"], "run"), ["shop"]);
    git(
        &work,
        "git -C clone remote set-url origin https://me:SECRET@example.com/shop.git
        git -C shallow remote set-url origin git@example.com:shop; echo edited >shallow/issue.md",
    );
    use_tool(&work, "ci", "Read", json!({"file_path": "shallow/issue.md"}));
    assert_eq!(each(&answer(&work, "clone", "influenced issue.md")["runs"], "run"), ["ci", "shop"]);
}

#[test]
fn a_patch_id_finds_no_commit_of_another_repository() {
    needs!("git");
    let work = two_repositories();
    git(&work, "cd shop; git -c core.hooksPath=/dev/null commit -q --amend -m Reworded");
    assert_eq!(each(&answer(&work, "shop", "explain HEAD")["records"], "run"), ["shop"]);
    git(&work, "add fix");
    work.run(&["explain", "HEAD"]).exit(2).notes("no run has recorded");
}

#[test]
fn records_that_name_no_repository_stay_in_every_answer() {
    needs!("git");
    let work = two_repositories();
    let patch_id = git(&work, "cd shop; git show | git patch-id --stable | cut -d ' ' -f 1").text();
    ask(&work, async |log| log.open_run(&json!({"id": "old"})).await);
    work.run(&["run", "read", "old", "issue.md", "--digest", "blake3:00"]).ok();
    let commit = json!({"kind": "commit", "subject": {"commit": "91ce3a7", "patch_id": patch_id}});
    work.run_with_input(&["run", "record", "old"], commit.to_string()).ok();

    let influence = answer(&work, "shop", "influenced issue.md");
    assert_eq!(each(&influence["runs"], "run"), ["old", "shop"]);
    assert!(each(&influence["not_checked"], "code").contains(&"repository".into()));
    git(&work, "add fix; peaklog explain HEAD").says("run           old").says("its commit names none");
}

#[test]
fn a_write_reaches_no_reader_in_another_repository() {
    needs!("git");
    let work = two_repositories();
    use_tool(&work, "shop", "Write", json!({"file_path": "shop/notes"}));
    for name in ["shop", "blog"] {
        use_tool(&work, &format!("{name}-reader"), "Read", json!({"file_path": format!("{name}/notes")}));
    }
    assert_eq!(
        each(&answer(&work, "shop", "influenced issue.md --transitive")["runs"], "run"),
        ["shop", "shop-reader"]
    );
}
