//! Appends whole lines to whatever file has the log's name now.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub(super) struct LogFile {
    path: PathBuf,
    /// A pipe or a device, whose reader would take a close for the end. A file is opened afresh for each use, which is
    /// all that it takes to follow any kind of rotation.
    stream: Option<File>,
    /// A crash or a failed write may have left the start of a line.
    may_be_torn: bool,
}

impl LogFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut log = LogFile { path: std::path::absolute(path)?, stream: None, may_be_torn: true };
        log.with_file(|_| Ok(()))?;
        Ok(log)
    }

    /// Takes what it has written out of `lines`.
    pub fn append(&mut self, lines: &mut Vec<u8>) -> io::Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let is_torn = self.may_be_torn && self.stream.is_none() && self.ends_within_a_line().unwrap_or(false);
        let written = self.with_file(|file| {
            if is_torn {
                file.write_all(b"\n")?;
            }
            write_whole_lines(file, lines)
        });
        self.may_be_torn = written.is_err();
        written
    }

    /// Fails unless a further line is sure to fit, as far as the system can say.
    pub fn prepare_for_write(&mut self, syncs: bool) -> io::Result<()> {
        self.with_file(|file| {
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                // A device that takes nothing refuses even this.
                return file.write(&[]).map(drop);
            }
            reserve_room(file, metadata.len())?;
            if syncs { file.sync_data() } else { Ok(()) }
        })
    }

    fn with_file(&mut self, work: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = self.stream.take().map_or_else(|| options.append(true).create(true).open(&self.path), Ok)?;
        work(&mut file)?;
        self.stream = (!file.metadata()?.is_file()).then_some(file);
        Ok(())
    }

    fn ends_within_a_line(&self) -> io::Result<bool> {
        let mut last = [b'\n'];
        if self.path.metadata()?.is_file() {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        Ok(last != [b'\n'])
    }
}

/// A line that fits only in part is taken back, and stays in `lines` whole.
fn write_whole_lines(file: &mut File, lines: &mut Vec<u8>) -> io::Result<()> {
    let mut count = 0;
    let written = loop {
        if count == lines.len() {
            break Ok(());
        }
        match file.write(&lines[count..]) {
            Ok(0) => break Err(io::ErrorKind::WriteZero.into()),
            Ok(more) => count += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Err(error),
        }
    };
    let whole = memchr::memrchr(b'\n', &lines[..count]).map_or(0, |at| at + 1);
    lines.drain(..whole);
    if count > whole
        && let (Ok(end), Ok(metadata)) = (file.stream_position(), file.metadata())
        && end == metadata.len()
    {
        file.set_len(end.saturating_sub((count - whole) as u64)).ok();
    }
    written
}

/// Has the file system set blocks aside past the file's end, so that a full disk shows before a write is sent.
#[cfg(target_os = "linux")]
fn reserve_room(file: &File, end: u64) -> io::Result<()> {
    use nix::errno::Errno;
    use nix::fcntl::{FallocateFlags, fallocate};

    match fallocate(file, FallocateFlags::FALLOC_FL_KEEP_SIZE, end as _, 256 << 10) {
        Err(error @ (Errno::ENOSPC | Errno::EDQUOT | Errno::EFBIG | Errno::EIO)) => Err(error.into()),
        // Not every file system can.
        _ => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve_room(_: &File, _: u64) -> io::Result<()> {
    Ok(())
}
