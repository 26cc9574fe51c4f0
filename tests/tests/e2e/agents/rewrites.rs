//! `explain HEAD` after history is rewritten, by a person unless a test says otherwise.

use peaklog_tests::{Workspace, needs};
use serde_json::json;

use super::{each, explain, git, project, runs_behind, use_tool};

/// The runs `one` and `two` have each committed on `topic`, and `main` has moved on.
fn branched() -> Workspace {
    let work = project();
    use_tool(&work, "one", "Read", json!({"file_path": "base"}));
    git(&work, "git branch topic; add upstream; git switch -q topic; as one add a; as two add b");
    work
}

#[test]
fn an_amend_shows_what_it_changed() {
    needs!("git");
    let work = branched();
    git(&work, "git commit -q --amend -m Reworded");
    assert_eq!(runs_behind(&work), ["two"]);
    assert_eq!(explain(&work, "HEAD")["differs"], json!([]));
    git(&work, "echo backdoor >>b; git commit -qa --amend --no-edit");
    work.run(&["explain", "HEAD"]).ok().says("b is not as any run below wrote it");
    git(&work, "as three git commit -q --amend --no-edit");
    assert_eq!(runs_behind(&work), ["three", "two"]);
}

#[test]
fn a_clean_rebase_keeps_each_commit_with_its_run() {
    needs!("git");
    for rebase in ["git rebase -q main", "git rebase -q --apply main", "as other git rebase -q main"] {
        let work = branched();
        git(&work, &format!("{rebase}; git log --format=%B")).hides("other");
        assert_eq!(runs_behind(&work), ["two"], "{rebase}");
        assert_eq!(each(&explain(&work, "HEAD~")["records"], "run"), ["one"]);
        let new = git(&work, "git rev-parse HEAD~").text();
        work.run(&["influenced", "base"]).ok().says(&format!("rewritten as {new}"));
    }
}

#[test]
fn whoever_resolves_a_conflict_is_behind_the_commit_too() {
    needs!("git");
    for (start, verb) in
        [("git switch -q topic; git rebase main", "rebase"), ("git cherry-pick topic", "cherry-pick")]
    {
        let work = branched();
        let script = format!(
            "git switch -q main; echo theirs >b; git add b; git commit -qm Theirs
            {start} || :; echo merged >b; git add b; as resolver git {verb} --continue"
        );
        git(&work, &script);
        assert_eq!(runs_behind(&work), ["resolver", "two"], "{verb}");
    }
}

#[test]
fn a_cherry_pick_is_followed_with_hooks_and_by_its_patch_without() {
    needs!("git");
    let work = branched();
    git(&work, "git switch -q main; git cherry-pick topic~ topic");
    assert_eq!(
        (runs_behind(&work), &explain(&work, "HEAD")["by_patch_id"]),
        (vec!["two".into()], &json!(false))
    );
    git(&work, "git reset -q --hard HEAD~2; git -c core.hooksPath=/dev/null cherry-pick -x topic");
    assert_eq!(
        (runs_behind(&work), &explain(&work, "HEAD")["by_patch_id"]),
        (vec!["two".into()], &json!(true))
    );
}

#[test]
fn every_kind_of_squash_keeps_all_its_runs() {
    needs!("git");
    for squash in [
        r#"GIT_SEQUENCE_EDITOR='sed -i.old 2s/pick/squash/' git rebase -qi main"#,
        r#"GIT_SEQUENCE_EDITOR='sed -i.old 2s/pick/fixup/' git rebase -qi HEAD~2"#,
        "git switch -q main; git merge -q --squash topic; git commit -qm Squashed",
        "git switch -q main; git merge -q --squash topic; git commit -q --no-edit; git commit -q --amend -m Again",
        "git reset -q --soft HEAD~2; git commit -qm Squashed",
        "git switch -q main; git merge -q --squash topic; git -c core.hooksPath=/dev/null commit -qm Elsewhere
         peaklog git record --replaces main..topic",
    ] {
        let work = branched();
        git(&work, squash);
        assert_eq!(runs_behind(&work), ["one", "two"], "{squash}");
        work.run(&["explain", "HEAD"]).ok().hides("NOT").hides("differs");
        git(&work, "add next");
        work.run(&["explain", "HEAD"]).exit(2).notes("no run has recorded the commit");
    }
}

#[test]
fn an_abandoned_squash_leaves_no_trace_on_the_next_commit() {
    needs!("git");
    let work = branched();
    git(
        &work,
        "git switch -q main; git merge -q --squash topic; git commit -qm '' || git reset -q --hard; add mine",
    );
    work.run(&["explain", "HEAD"]).exit(2).notes("no run has recorded the commit");
}
