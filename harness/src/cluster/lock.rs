//! File locks. The kernel releases them however a process ends.

use crate::{Result, error::Doing};
use std::{
    fs::{File, TryLockError},
    path::Path,
    time::Duration,
};

/// A held lock.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Lock {
    /// Waits until nobody else holds `path`. Dropping the future gives up the wait.
    pub(crate) async fn wait(path: &Path) -> Result<Self> {
        loop {
            if let Some(lock) = Self::attempt(path, true)? {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Takes the lock if it is free. Many can hold it together unless one asks for it `alone`.
    pub(crate) fn attempt(path: &Path, alone: bool) -> Result<Option<Self>> {
        let locking = || format!("lock {}", path.display());
        let file = File::options().create(true).append(true).open(path).doing(locking())?;
        match if alone { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).doing(locking()),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child between fork and exec holds a copy of the descriptor, so closing ours is not enough.
        let _ = self.0.unlock();
    }
}
