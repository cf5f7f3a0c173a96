//! A file inside an archive, read in pieces, since a layer may be larger than the machine's memory.

use sha2::{Digest, Sha256};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::PathBuf,
};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

const PIECE: usize = 1 << 16;

/// A layer or a configuration.
pub(super) struct Blob {
    pub archive: PathBuf,
    pub offset: u64,
    pub length: u64,
}

impl Blob {
    fn open(&self) -> io::Result<File> {
        let mut file = File::open(&self.archive)?;
        file.seek(SeekFrom::Start(self.offset)).map(|_| file)
    }

    /// Its first bytes, which tell how it is compressed.
    pub(super) fn magic(&self) -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        self.open()?.take(self.length.min(4)).read_to_end(&mut start).map(|_| start)
    }

    /// `sha256:...`
    pub(super) fn digest(&self) -> io::Result<String> {
        let (mut reader, mut hash) = (BufReader::with_capacity(PIECE, self.open()?.take(self.length)), Sha256::new());
        while let piece @ [_, ..] = reader.fill_buf()? {
            hash.update(piece);
            let length = piece.len();
            reader.consume(length);
        }
        Ok(format!("sha256:{}", hex::encode(hash.finalize())))
    }

    /// Its bytes as the body of a request.
    pub(super) fn body(&self) -> io::Result<reqwest::Body> {
        let file = tokio::fs::File::from_std(self.open()?).take(self.length);
        Ok(reqwest::Body::wrap_stream(ReaderStream::with_capacity(file, PIECE)))
    }
}
