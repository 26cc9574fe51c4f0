//! Which databases a node takes, and what it does when one fails.

use std::thread;

use peaklog_tests::{Postgres, Workspace, needs, wait_until};

use super::stamp;

const PASSWORD: &str = "hunter2secret";

#[test]
fn tls_is_verified_and_no_output_has_the_url() {
    needs!("openssl");
    let Some(mut server) = Postgres::start() else { return };
    let work = server.workspace().env("PEAKLOG_LOG", "trace");
    let certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    work.shell(&format!(
        "{certificate} -subj /CN=ours -keyout ours.key -out ours.pem
         {certificate} -subj /CN=other -keyout other.key -out other.pem
         {certificate} -subj /CN=db -keyout db.key -out db.pem -CA ours.pem -CAkey ours.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    ))
    .ok();
    let port = server.port;
    let url = |password: &str, host: &str, query: &str| {
        format!("postgres://keeper:{password}@{host}:{port}/postgres{query}")
    };
    let init = |url: &str| {
        let outcome = work.run_with_env(&["init", "--json"], &[("PEAKLOG_DATABASE_URL", url)]);
        outcome.hides(PASSWORD).hides("keeper").hides("localhost").hides(&port.to_string())
    };
    server.sql(&format!(
        "CREATE ROLE keeper LOGIN PASSWORD '{PASSWORD}'; GRANT CREATE ON DATABASE postgres TO keeper"
    ));
    let trusted = "?sslmode=verify-full&sslrootcert=ours.pem";
    init(&url(PASSWORD, "localhost", trusted)).says("does not support TLS");

    server.write("server.crt", &work.read("db.pem"));
    server.write("server.key", &work.read("db.key"));
    server.write(
        "pg_hba.conf",
        "host all peaklog 127.0.0.1/32 trust\nhostssl all keeper 127.0.0.1/32 scram-sha-256\n",
    );
    server.sql("ALTER SYSTEM SET ssl = on");
    server.restart();
    init(&url(PASSWORD, "localhost", "?sslmode=require&sslrootcert=other.pem")).says("not trusted");
    init(&url(PASSWORD, "127.0.0.1", trusted)).says("for another host");
    init(&url(PASSWORD, "localhost", "")).because("store_refused");
    init(&url(&format!("{PASSWORD}x"), "localhost", trusted)).because("store_refused");
    init(&url(&format!("a?{PASSWORD}=b"), "localhost", trusted)).because("bad_database_url");
    init(&Workspace::dead_url().replace("http://", &format!("postgres://keeper:{PASSWORD}@")))
        .because("store_unreachable");
    assert!(!work.path(".peaklog").exists());

    // A secret file, as Notepad saves it.
    work.write("url.txt", format!("\u{feff}{}\r\n", url(PASSWORD, "localhost", trusted)));
    let work = work.without_env("PEAKLOG_DATABASE_URL").env("PEAKLOG_DATABASE_URL_FILE", "url.txt");
    work.run(&["init"]).ok().hides(PASSWORD);
    let token = work.token("t", "write");
    let node = work.serve(&[]);
    let receipt = stamp(&node, &token).status(200).body;
    let output = node.process.stop().hides(PASSWORD).hides("keeper");
    assert!(receipt.contains("nonce") && !output.stderr.contains("Bytes("), "{output}");
    work.shell(&format!("! grep -r {PASSWORD} .peaklog")).ok();
}

#[test]
fn a_database_that_may_lose_commits_or_is_away_gives_503_until_that_is_mended() {
    let Some(mut server) = Postgres::start() else { return };
    let work = server.workspace();
    server.set("fsync", "off");
    work.run(&["init", "--json"]).because("store_unsafe").says("fsync = off");
    server.set("fsync", "on");
    work.run(&["init"]).ok();
    work.run(&["init", "--dir", "second", "--json"]).because("log_exists");
    let token = work.token("t", "write");
    let node = work.serve(&[]);
    let is_refused = |code: &str| {
        let reply = stamp(&node, &token);
        reply.status == 503 && reply.headers["retry-after"] == "1" && reply.json()["code"] == code
    };
    let recovers = || wait_until("the node to recover", || stamp(&node, &token).status == 200);
    recovers();

    server.set("synchronous_commit", "off");
    wait_until("a refusal", || is_refused("store_unsafe"));
    // On a lone primary this is as safe as `on`, but not once a standby is named.
    server.set("synchronous_commit", "local");
    recovers();
    server.set("synchronous_standby_names", "absent");
    wait_until("a refusal", || is_refused("store_unsafe"));
    server.set("synchronous_standby_names", "");
    recovers();

    server.kill();
    wait_until("a refusal", || is_refused("store_unreachable"));
    server.restart();
    recovers();
    super::checked(&work, ".peaklog");
}

#[test]
fn a_writer_that_stalls_with_the_lock_is_ended() {
    let Some(server) = Postgres::start() else { return };
    let work = server.workspace();
    work.run(&["init"]).ok();
    work.write("a.txt", "hello");
    // This one takes the lock, and then reads none of the rows that it has asked for.
    let stall = format!(
        "mkfifo stalled; exec {} {} -c 'BEGIN; UPDATE peaklog.stores SET news = news; \
         COPY (SELECT generate_series(1, 9999), repeat($$a$$, 99999)) TO STDOUT' 1<>stalled",
        server.path_of("psql").display(),
        server.url()
    );
    let _stalled = peaklog_tests::Running::start(work.program("bash").args(["-c", &stall]), b"");
    let is_stalled =
        || server.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'ClientWrite'") == "1";
    wait_until("the stall", is_stalled);
    thread::scope(|scope| {
        let stamping = scope.spawn(|| work.run(&["stamp", "a.txt"]).ok());
        // A reader waits for no lock.
        work.run(&["token", "list"]).ok();
        stamping.join().unwrap();
    });
    assert!(!is_stalled());
}

#[test]
fn a_database_that_has_gone_back_is_refused_also_once_it_has_grown_again() {
    let Some(mut primary) = Postgres::start() else { return };
    let work = primary.workspace();
    work.run(&["init"]).ok();
    work.shell("cp -r .peaklog unaware").ok();
    let mut standby = primary.standby("late");
    standby.kill();
    work.write("a.txt", "lost");
    work.run(&["stamp", "a.txt"]).ok();
    primary.kill();
    standby.restart();
    standby.promote();

    let work = work.env("PEAKLOG_DATABASE_URL", standby.url());
    work.run(&["run", "open", "--json"]).because("store_went_back").says("store.seen");
    for _ in 0..3 {
        work.run(&["run", "open", "--dir", "unaware"]).ok();
    }
    work.run(&["run", "open", "--json"]).because("store_went_back");
    work.run(&["serve", "--listen", "127.0.0.1:0"]).notes("lost commits");
    work.shell("rm .peaklog/store.seen && peaklog run open").ok();
}
