//! The logs that a release kept in PostgreSQL, from their dump.

use peaklog_tests::{Postgres, Running};

use super::{
    stored::{expect_answer, lines, on_its_chain, releases_with},
    words,
};

#[test]
fn a_dumped_database_gives_the_same_answers_and_its_logs_go_on() {
    for release in releases_with("postgres.sql") {
        let Some(server) = Postgres::start() else { return };
        let (work, _anvil) = on_its_chain(&release);
        let work = work.env("PEAKLOG_DATABASE_URL", server.url()).env("PEAKLOG_DIR", "postgres");
        let mut load = work.program(server.path_of("psql"));
        load.args(words(
            "--no-psqlrc --quiet --set ON_ERROR_STOP=1 --single-transaction --file postgres.sql",
        ));
        Running::start(load.arg(server.url()), b"").finish().ok();

        let answers = lines(&work, "postgres-answers.jsonl");
        assert!(answers.len() >= 10);
        for asked in answers {
            expect_answer(&work, &release, &asked);
        }

        // The frozen secret unwraps the keys, the hold still holds, and the token still works.
        let run = |line: &str| work.run(&words(&format!("{line} --json")));
        run("forget --run stored").exit(2).because("on_hold");
        run("key rotate").ok();
        let node = work.serve(&[]);
        let agent = node.client(work.read("stored.token.txt").trim());
        agent.write("later", "later");
        agent.run(&["stamp", "later", "--wait"]).ok();
        drop(node);
        run("prove --run stored --content files/prompt -o again.peak.json").ok();
        run("verify again.peak.json --content files/prompt").ok();
        run("check").ok();

        run("run open --continues hosted --dir postgres-hub/logs/acme").ok();
        run("store move --to sqlite --dir postgres-hub").ok();
        run("check --dir postgres-hub").ok();
    }
}
