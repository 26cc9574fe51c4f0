//! Writing a file that the user names. It is written whole or not at all, is on the disk before the command
//! says so, and replaces another only when asked to. The name `-` means stdout.

use std::{
    fs::{self, File},
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
};

use peaklog_node::{
    Cause, Error, ErrorKind, Result,
    evidence::{OutputFile, is_dash},
    sys,
};

use crate::output::{Output, bars, escape::SafeJson, with_hint};

/// Writes a whole file, or stdout.
pub fn write(out: Output, path: &Path, force: bool, bytes: &[u8]) -> Result<()> {
    let mut sink = Sink::create(out, path, force)?;
    sink.put(bytes)?;
    sink.finish()
}

/// Prints bytes that are hashed as they are. Only a terminal gets them escaped.
pub fn print_exactly(out: Output, bytes: &[u8]) -> Result<()> {
    let path = Path::new("-");
    let mut stdout = io::stdout();
    if stdout.is_terminal() {
        return write(out, path, false, bytes);
    }
    out.take_stdout()?;
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| write_error(path, &error))
}

/// A file being written. Dropped before [`Sink::finish`], it leaves nothing and replaces nothing.
pub struct Sink {
    out: Output,
    path: PathBuf,
    to: Destination,
}

enum Destination {
    /// Stdout, a pipe or a device.
    Stream(BufWriter<Box<dyn Write + Send>>),
    File(OutputFile),
}

impl Sink {
    /// Starts a file. Call it before the work, so that a bad path or a missing `--force` stops that early.
    pub fn create(out: Output, path: &Path, force: bool) -> Result<Self> {
        let stream = |stream| Destination::Stream(BufWriter::with_capacity(1 << 16, stream));
        let to = if is_dash(path) {
            out.take_stdout()?;
            stream(Box::new(SafeJson::new(io::stdout())))
        } else if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            stream(Box::new(File::options().write(true).open(path).map_err(|error| Error::io(path, &error))?))
        } else {
            Destination::File(OutputFile::create(path, force).map_err(with_hint)?)
        };
        Ok(Self { out, path: path.into(), to })
    }

    /// Appends bytes.
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|error| write_error(&self.path, &error))
    }

    /// Puts the file in its place, durably.
    pub fn finish(self) -> Result<()> {
        match self.place()? {
            Some(folder) => sync_folder(&folder),
            None => Ok(()),
        }
    }

    /// Puts the file in its place, and returns the folder to give [`sync_folder`], which many files can share.
    pub fn place(mut self) -> Result<Option<PathBuf>> {
        self.flush().map_err(|error| write_error(&self.path, &error))?;
        match self.to {
            Destination::Stream(_) => Ok(None),
            Destination::File(file) => file.place(&bars::show_events(self.out)).map(Some).map_err(with_hint),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.to {
            Destination::Stream(writer) => writer,
            Destination::File(file) => file,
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
        io::ErrorKind::BrokenPipe => {
            ErrorKind::Unavailable.error(Cause::ReaderLeft, "the reader closed the pipe")
        }
        _ => Error::io(path, error),
    }
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> Result<()> {
    sys::fs::sync_folder(folder).map_err(|error| Error::io(folder, &error))
}
