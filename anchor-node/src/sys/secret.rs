//! Secrets that the environment gives, in a variable or in a file.

use std::{env, fs, path::Path};

use secrecy::{SecretString, zeroize::Zeroizing};

use crate::{Error, Result};

/// The value of the variable `name`, or else the text of the file that `name`_FILE names. An empty value
/// counts as none.
pub fn variable(name: &str) -> Result<Option<SecretString>> {
    let is_set = |value: &std::ffi::OsString| !value.is_empty();
    if let Some(value) = env::var_os(name).filter(is_set) {
        return Ok(Some(value.to_string_lossy().trim().into()));
    }
    let file_variable = format!("{name}_FILE");
    let Some(path) = env::var_os(&file_variable).filter(is_set) else { return Ok(None) };
    // The value is not quoted, since it may be the secret itself, put into the wrong variable.
    let text = read(Path::new(&path)).map_err(|error| Error::io(Path::new(&file_variable), &error))?;
    Ok(Some(text))
}

/// The text of a file that holds a secret, without the white space around it.
pub(crate) fn read(path: &Path) -> std::io::Result<SecretString> {
    let bytes = Zeroizing::new(fs::read(path)?);
    Ok(encoding_rs::UTF_8.decode(&bytes).0.trim().into())
}
