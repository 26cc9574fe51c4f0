//! Files that the user names. One is written whole or not at all, is on the disk before the command
//! says so, and replaces another only when asked to. `-` is stdin or stdout.

use std::{
    fs::{self, File},
    io::{self, BufWriter, IsTerminal, Read, Write},
    path::{Path, PathBuf},
};

use peaklog_node::{Error, ErrorKind, Result, evidence, sys::fs::UNFINISHED};
use peaklog_prover::{Json, json};
use tempfile::TempPath;

use crate::{escape::SafeJson, output::Output};

/// The code of the error for a pipe that its reader closed. The command ends quietly.
pub const READER_LEFT: &str = "reader_left";

/// Whether `path` stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether `path` has no bytes that stay: `-`, a pipe or a device.
pub fn is_stream(path: &Path) -> bool {
    is_dash(path) || fs::metadata(path).is_ok_and(|there| !there.is_file() && !there.is_dir())
}

/// Refuses a second `-`, which would be read as an empty file.
pub fn stdin_once<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().filter(|path| is_dash(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(ErrorKind::Usage.error("usage", "only one input can come from stdin")),
    }
}

/// Opens a file, or stdin, unbuffered.
pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if is_dash(path) {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).map_err(|error| Error::io(path, &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Err(Error::io(path, &io::ErrorKind::IsADirectory.into()));
    }
    Ok(Box::new(file))
}

/// Reads a whole file, or stdin, of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| Error::io(path, &error))?;
    if bytes.len() > limit {
        let limit = indicatif::BinaryBytes(limit as u64);
        return Err(ErrorKind::TooLarge
            .error("too_large", format!("{} is over the limit of {limit}", path.display())));
    }
    Ok(bytes)
}

/// Reads the one JSON document in `input`, which is from `path`.
pub fn read_json(path: &Path, input: impl Read) -> Result<Json> {
    // UTF-16 takes up to twice the limit's bytes. The reader refuses whatever is cut here.
    let mut bytes = Vec::new();
    input
        .take(2 * json::MAX_BYTES as u64 + 3)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::io(path, &error))?;
    Json::parse(&bytes).map_err(|fault| Error::from(fault).within(path.display()))
}

/// Writes a whole file, or stdout.
pub fn write(out: Output, path: &Path, force: bool, bytes: &[u8]) -> Result<()> {
    let mut sink = Sink::create(out, path, force)?;
    sink.put(bytes)?;
    sink.finish()
}

/// Prints bytes that are hashed as they are. Only a terminal gets them escaped.
pub fn print_exactly(out: Output, bytes: &[u8]) -> Result<()> {
    let (path, mut stdout) = (Path::new("-"), io::stdout());
    if stdout.is_terminal() {
        return write(out, path, false, bytes);
    }
    out.take_stdout()?;
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| write_error(path, &error))
}

/// A file being written. Dropped before [`Sink::finish`], it leaves nothing and replaces nothing.
pub struct Sink {
    path: PathBuf,
    to: To,
    /// Where to say that replaced evidence was kept. It is `None` if the caller sees to the keeping.
    keeping: Option<Output>,
}

enum To {
    /// Stdout, a pipe or a device.
    Stream(BufWriter<Box<dyn Write + Send>>),
    File {
        writer: BufWriter<File>,
        temporary: TempPath,
        target: PathBuf,
        force: bool,
    },
}

impl Sink {
    /// Starts a file. Call it before the work, so that a bad path or a missing `--force` stops that early.
    pub fn create(out: Output, path: &Path, force: bool) -> Result<Self> {
        let failed = |error| Error::io(path, &error);
        let stream = |stream| Self {
            path: path.into(),
            to: To::Stream(BufWriter::with_capacity(1 << 16, stream)),
            keeping: None,
        };
        if is_dash(path) {
            return out.take_stdout().map(|()| stream(Box::new(SafeJson::new(io::stdout()))));
        }
        let old = fs::metadata(path).ok();
        let target = match &old {
            None => path.to_owned(),
            Some(old) if !old.is_file() => {
                return Ok(stream(Box::new(File::options().write(true).open(path).map_err(failed)?)));
            }
            Some(_) if !force => return Err(exists(path)),
            Some(_) => fs::canonicalize(path).map_err(failed)?,
        };
        // `create_new` honours the umask, and its error does not name the temporary file.
        let created = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder_of(&target), |name| File::create_new(name));
        let (file, temporary) = created.map_err(failed)?.into_parts();
        if let Some(old) = old {
            file.set_permissions(old.permissions()).map_err(failed)?;
        }
        let writer = BufWriter::with_capacity(1 << 16, file);
        Ok(Self {
            path: path.into(),
            to: To::File { writer, temporary, target, force },
            keeping: force.then_some(out),
        })
    }

    /// Leaves it to the caller to keep evidence that this file replaces.
    pub fn without_keeping(self) -> Self {
        Self { keeping: None, ..self }
    }

    /// Appends bytes.
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|error| write_error(&self.path, &error))
    }

    /// Puts the file in its place, durably.
    pub fn finish(self) -> Result<()> {
        self.place()?.map_or(Ok(()), |folder| sync_folder(&folder))
    }

    /// Puts the file in its place, and returns the folder to give [`sync_folder`], which many files can share.
    pub fn place(mut self) -> Result<Option<PathBuf>> {
        self.flush().map_err(|error| write_error(&self.path, &error))?;
        let To::File { writer, temporary, target, force } = self.to else { return Ok(None) };
        writer.get_ref().sync_all().map_err(|error| Error::io(&self.path, &error))?;
        if let Some(out) = self.keeping
            && let Some(copy) = evidence::keep_unless_superseded(&self.path, &temporary)?
        {
            out.warn(format_args!("the old {} is now {}", self.path.display(), copy.display()));
        }
        match if force { temporary.persist(&target) } else { temporary.persist_noclobber(&target) } {
            Ok(()) => Ok(Some(folder_of(&target).into())),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Err(exists(&self.path)),
            Err(failure) => Err(Error::io(&self.path, &failure.error)),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.to {
            To::Stream(writer) => writer,
            To::File { writer, .. } => writer,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// The error for a failed write to a [`Sink`].
pub fn write_error(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => ErrorKind::Unavailable.error(READER_LEFT, "the reader closed the pipe"),
        _ => Error::io(path, error),
    }
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder).and_then(|folder| folder.sync_all()).map_err(|error| Error::io(folder, &error))?;
    }
    Ok(())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn exists(path: &Path) -> Error {
    let error = ErrorKind::Conflict.error("file_exists", format!("{} already exists", path.display()));
    error.hint("choose another name, or replace it with --force")
}
