//! `peaklog._native`: the library, as the Python package calls it. It is no public API.
//!
//! ```text
//! Python ─ a request in JSON ─► Handle ─► requests, files, verdicts ─► peaklog_node
//!                                 │
//!                              waiting: without the GIL, and open to Ctrl-C
//! ```
//!
//! Types, retries, forks and asyncio are the Python package's business. Hashes, canonical JSON, the store
//! and every verdict are the library's.

mod failure;
mod files;
mod handle;
mod requests;
mod verdicts;
mod waiting;

use peaklog_prover::{Algorithm, Hex, Json};
use pyo3::prelude::*;

use crate::failure::to_python;

/// Content of at least this many bytes is hashed without the GIL. For less, taking it back costs more.
const LARGE_BYTES: usize = 16 << 10;

/// The BLAKE3 digest of `content`, or with `is_json` that of its canonical form.
#[pyfunction]
fn digest(py: Python<'_>, content: &[u8], is_json: bool) -> PyResult<String> {
    let hash = || {
        if is_json {
            Json::parse(content).map(|json| json.digest())
        } else {
            Ok(Algorithm::Blake3.hash(&[content]))
        }
    };
    let digest = if content.len() < LARGE_BYTES { hash() } else { py.detach(hash) };
    digest.map(|digest| digest.to_string()).map_err(|fault| to_python(fault.into()))
}

/// BLAKE3 over content that comes in pieces. It is boxed, since it needs more alignment than Python gives.
#[pyclass]
struct Hasher(Box<blake3::Hasher>);

#[pymethods]
impl Hasher {
    #[new]
    fn new() -> Self {
        Self(Box::default())
    }

    fn update(&mut self, py: Python<'_>, piece: &[u8]) {
        py.detach(|| self.0.update(piece));
    }

    fn finish(&self) -> String {
        Hex(*self.0.finalize().as_bytes()).to_string()
    }
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("MAX_JSON_BYTES", peaklog_prover::json::MAX_BYTES)?;
    module.add("MAX_JSON_DEPTH", peaklog_prover::json::MAX_DEPTH)?;
    module.add("Failure", module.py().get_type::<failure::Failure>())?;
    module.add_class::<handle::Handle>()?;
    module.add_class::<Hasher>()?;
    module.add_function(wrap_pyfunction!(digest, module)?)
}
