//! A repository's own hooks keep working, and come back as they were.

use peaklog_tests::{Workspace, needs};

use super::{bare_project, git, project, runs_behind};

/// Every file under a folder, with its mode and its content or target.
fn snapshot(work: &Workspace, folder: &str) -> String {
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let mode = entry.metadata().unwrap().permissions();
        format!("{path:?} {mode:?} {:?} {:?}\n", path.read_link().ok(), std::fs::read_to_string(path).ok())
    };
    let entries =
        walkdir::WalkDir::new(work.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.path().to_string_lossy().contains("hooks")).map(describe).collect()
}

#[test]
fn existing_hooks_keep_their_name_arguments_stdin_and_verdict() {
    needs!("git");
    // Like a hook manager's, this one needs its own name and a file beside it.
    let dispatch = "#!/bin/sh -eu\n. \"$(dirname \"$0\")/library\"\n";
    let library = r#"name=$(basename "$0"); echo "$name $# $(cat | wc -w | tr -d ' ')" >>seen
        [ "$name" != commit-msg ] || ! grep -q Refuse "$1""#;
    for (folder, place) in [
        (".git/hooks", "cp dispatch $hook"),
        (".git/hooks", "ln -s dispatch $hook"),
        ("tools/my hooks", "cp dispatch $hook"),
        ("tools/my hooks", "ln -s '../my hooks/dispatch' $hook"),
    ] {
        let work = bare_project();
        work.write(format!("{folder}/dispatch"), dispatch);
        work.write(format!("{folder}/library"), library);
        work.write(format!("{folder}/post-commit"), "#!/bin/sh\necho switched off >>seen\n");
        let setup = format!(
            "git config core.hooksPath '{folder}'; cd '{folder}'; chmod +x dispatch
            for hook in commit-msg post-rewrite; do {place}; done"
        );
        work.shell(&setup).ok();
        let before = snapshot(&work, "");
        git(&work, "mkdir sub; cd sub; peaklog git install; peaklog git install");
        git(
            &work,
            "as s add a; git commit -q --amend -m Reworded; if git commit --amend -m Refuse; then exit 1; fi",
        );
        assert_eq!(
            work.read("seen"),
            "commit-msg 1 0\ncommit-msg 1 0\npost-rewrite 1 2\ncommit-msg 1 0\n",
            "{place}"
        );
        assert_eq!(runs_behind(&work), ["s"]);
        work.run(&["git", "uninstall"]).ok().says("removed");
        assert_eq!(snapshot(&work, ""), before, "{place}");
    }
}

#[test]
fn a_hook_that_was_replaced_meanwhile_is_not_lost() {
    needs!("git");
    let work = bare_project();
    work.write(".git/hooks/post-commit", "old");
    work.run(&["git", "install"]).ok();
    work.write(".git/hooks/post-commit", "new");
    work.run(&["git", "uninstall"]).exit(2).notes("was changed");
    assert_eq!(
        work.read(".git/hooks/post-commit") + &work.read(".git/hooks.before-peaklog/post-commit"),
        "newold"
    );
}

#[test]
fn a_worktree_elsewhere_uses_the_main_trees_log() {
    needs!("git");
    git(&project(), "git worktree add -q ../elsewhere; cd ../elsewhere; as s add a; peaklog explain HEAD")
        .says("Run: s, backed");
}

#[test]
fn git_works_on_without_peaklog() {
    needs!("git");
    let work = project();
    let script =
        "mkdir bin; printf '#!/bin/sh\\nexit 127' >bin/peaklog; chmod +x bin/peaklog; PATH=$PWD/bin:$PATH
        as s add a; git commit -q --amend -m Again; git log -1 --format=%B";
    assert_eq!(git(&work, script).text(), "Again");
}

#[test]
fn hooks_that_all_repositories_share_need_a_flag() {
    needs!("git");
    let work = bare_project();
    work.shell("git config --global core.hooksPath '~/hooks'").ok();
    work.run(&["git", "install"]).exit(2).notes("--shared");
    work.run(&["git", "install", "--shared"]).ok().says("home/hooks");
    Workspace::with_log().run(&["git", "install"]).exit(2).notes("not a git repository");
}
