//! A write that changes nothing of the log, and shows whether the store takes writes.

use crate::{Result, store::Db};

impl Db {
    /// Changes one row, unless the log refuses records.
    pub fn write_probe(&self) -> Result<()> {
        self.expect_recording()?;
        // The value must change, or the store may leave the disk alone.
        let sql = "INSERT INTO write_probe VALUES (0, 0) ON CONFLICT (id) DO UPDATE SET flip = 1 - write_probe.flip";
        self.execute(sql, [])?;
        Ok(())
    }
}
