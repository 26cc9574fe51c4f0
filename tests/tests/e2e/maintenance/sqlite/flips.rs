//! One byte flipped in the store's file, in each table and index in turn.

use std::{collections::BTreeMap, env, fs};

use peaklog_node::{ErrorKind, Log, maintenance::Checked};
use peaklog_tests::{Anvil, Workspace};

use crate::maintenance::{PAGE, STORE, block, digest, dump, fill, sql};

const DERIVED: [&str; 5] = ["tiles", "digests", "capsules", "retry_keys", "marks"];

/// For each table and index that has rows, the offsets of the bytes that it uses, with its pages' headers.
fn bytes_in_use(work: &Workspace, file: &[u8]) -> BTreeMap<String, Vec<usize>> {
    let store = sql(work);
    let mut trees = BTreeMap::<String, Vec<usize>>::new();
    let mut pages = store.prepare("SELECT name, pgoffset, pagetype, ncell, payload FROM dbstat").unwrap();
    let page = |row: &rusqlite::Row| <(String, usize, String, usize, usize)>::try_from(row);
    for (name, start, kind, cells, payload) in pages.query_map([], page).unwrap().map(Result::unwrap) {
        let header = start.max(100);
        let content = start + usize::from(u16::from_be_bytes([file[header + 5], file[header + 6]]));
        let used = match &*kind {
            "overflow" => (start..start + 4 + payload).chain(0..0),
            _ if cells == 0 => continue,
            "leaf" => (header..header + 8 + 2 * cells).chain(content..start + PAGE),
            _ => (header..header + 12 + 2 * cells).chain(content..start + PAGE),
        };
        trees.entry(name).or_default().extend(used);
    }
    trees
}

fn contents(work: &Workspace, tables: &[String]) -> Option<Vec<String>> {
    let store = sql(work);
    tables.iter().map(|table| dump(&store, table).ok()).collect()
}

/// `None` if the store is too damaged to open.
fn check(work: &Workspace, repair: bool) -> Option<Checked> {
    let checked = Log::open(work.path(".peaklog"))
        .and_then(|log| if repair { block(log.repair(None)) } else { block(log.check(None)) });
    checked.map_err(|error| assert_eq!(error.kind, ErrorKind::Invalid, "{error}")).ok()
}

/// `PEAKLOG_FLIPS` is the number of bytes to try in each table and index.
#[test]
fn a_flipped_byte_is_found_in_every_table_and_index() {
    let anvil = Anvil::start();
    let work = Workspace::anchored_on(&anvil);
    work.run(&["stamp", "--digest", &digest(9).to_string(), "-o", "a.json"]).ok();
    work.run(&["anchor", "--wait"]).ok();
    fill(&work, 3, 1);
    work.run(&["backup", "-o", "backup"]).ok();
    sql(&work).execute_batch("VACUUM").unwrap();
    let file = fs::read(work.path(STORE)).unwrap();
    let names = "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'";
    let names: String = sql(&work).query_row(names, [], |row| row.get(0)).unwrap();
    let tables: Vec<String> = names.split(',').map(Into::into).collect();
    let sound = contents(&work, &tables);
    let root = check(&work, false).unwrap().root;

    let tries = env::var("PEAKLOG_FLIPS").map_or(5, |tries| tries.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(7);
    let mut totals = [0; 3];
    for (tree, mut offsets) in bytes_in_use(&work, &file) {
        let [mut found, mut repaired, mut idle] = [0; 3];
        random.shuffle(&mut offsets);
        for &offset in offsets.iter().take(tries) {
            let mut flipped = file.clone();
            let mask = random.u8(1..);
            flipped[offset] ^= mask;
            work.write(STORE, flipped);
            println!("{tree}: byte {offset} ^ {mask}");
            if check(&work, false).is_some_and(|checked| checked.damage.is_empty()) {
                assert!(contents(&work, &tables) == sound, "a changed value went unnoticed");
                idle += 1;
                continue;
            }
            found += 1;
            let Some(after) = check(&work, true).filter(|after| after.damage.is_empty()) else { continue };
            repaired += 1;
            assert_eq!(after.root, root, "a repair changed the log");
            let now = contents(&work, &tables).unwrap();
            let changed =
                tables.iter().zip(now.iter().zip(sound.as_ref().unwrap())).filter(|(_, (a, b))| a != b);
            for (table, _) in changed {
                let warned = after.warnings.iter().any(|warning| warning.contains(&format!(" {table} ")));
                assert!(warned, "a repair silently changed {table}: {after:?}");
            }
        }
        println!("= {tree}: {found} found, {repaired} of them repaired, {idle} changed no value");
        assert!(found > 0 && (repaired > 0 || !DERIVED.contains(&&*tree)));
        totals = [totals[0] + found, totals[1] + repaired, totals[2] + idle];
    }
    println!("= in all: {} found, {} of them repaired, {} changed no value", totals[0], totals[1], totals[2]);
}
