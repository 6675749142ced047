//! What fell back and what that cost: the vendor's to-do list.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pjrt_plugin_sdk::{Error, Result};

use crate::site::{Reason, Site};

/// The totals of one client, and the file that shows them.
pub(crate) struct Report {
    platform: &'static str,
    path: PathBuf,
    totals: Mutex<Totals>,
}

#[derive(Default)]
struct Totals {
    /// By op, element types and reason.
    host: BTreeMap<(String, String, Option<Reason>), Row>,
    /// The runs, by op and element types.
    device: BTreeMap<(String, String), u64>,
    pieces: u64,
    uploaded: u64,
    downloaded: u64,
}

#[derive(Default)]
struct Row {
    runs: u64,
    compute: Duration,
    transfer: Duration,
    bytes: u64,
    /// The longest single run or transfer.
    worst: Option<(Duration, Arc<Site>)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
}

impl Report {
    /// Writes the empty report at once, so that a wrong path is an error at start-up.
    pub(crate) fn create(platform: &'static str, path: PathBuf) -> Result<Self> {
        let report = Self { platform, path, totals: Mutex::default() };
        report.save().map(|()| report)
    }

    pub(crate) fn ran_on_host(&self, site: &Arc<Site>, time: Duration) {
        let mut totals = self.totals.lock();
        let row = totals.row(site, time);
        row.runs += 1;
        row.compute += time;
    }

    pub(crate) fn ran_on_device(&self, piece: &[Arc<Site>]) {
        let mut totals = self.totals.lock();
        totals.pieces += 1;
        for site in piece {
            *totals.device.entry((site.name.clone(), site.elements())).or_default() += 1;
        }
    }

    /// `cause` is the host op that made or needs the value.
    pub(crate) fn moved(
        &self,
        direction: Direction,
        bytes: usize,
        time: Duration,
        cause: Option<&Arc<Site>>,
    ) {
        let mut totals = self.totals.lock();
        match direction {
            Direction::ToDevice => totals.uploaded += bytes as u64,
            Direction::ToHost => totals.downloaded += bytes as u64,
        }
        if let Some(site) = cause {
            let row = totals.row(site, time);
            row.transfer += time;
            row.bytes += bytes as u64;
        }
    }

    /// Hosts may exit without dropping their client, so this is called after every launch.
    pub(crate) fn save(&self) -> Result<()> {
        let totals = self.totals.lock();
        std::fs::write(&self.path, totals.render(self.platform)).map_err(|error| {
            let path = self.path.display();
            Error::failed_precondition(format_args!(
                "cannot write the fallback report {path}: {error}"
            ))
        })
    }
}

impl Totals {
    fn row(&mut self, site: &Arc<Site>, cost: Duration) -> &mut Row {
        let key = (site.name.clone(), site.elements(), site.reason.clone());
        let row = self.host.entry(key).or_default();
        if row.worst.as_ref().is_none_or(|(worst, _)| cost > *worst) {
            row.worst = Some((cost, site.clone()));
        }
        row
    }

    fn render(&self, platform: &str) -> String {
        let milliseconds = |time: Duration| format!("{:.3}", time.as_secs_f64() * 1e3);
        let mut host: Vec<_> = self.host.iter().collect();
        host.sort_by_key(|(_, row)| Reverse(row.compute + row.transfer));
        let host = host.into_iter().map(|((name, elements, reason), row)| {
            [
                name.clone(),
                elements.clone(),
                row.runs.to_string(),
                milliseconds(row.compute + row.transfer),
                milliseconds(row.transfer),
                row.bytes.to_string(),
                reason.as_ref().map(Reason::to_string).unwrap_or_default(),
                row.worst.as_ref().map(|(_, site)| site.place()).unwrap_or_default(),
            ]
        });
        let device = self.device.iter();
        let device =
            device.map(|((name, types), runs)| [name.clone(), types.clone(), runs.to_string()]);

        let Self { pieces, uploaded, downloaded, .. } = self;
        let host_columns =
            ["op", "types", "runs", "total ms", "moving ms", "bytes moved", "why", "worst case"];
        format!(
            "Host fallback on {platform}: {pieces} pieces launched, {uploaded} bytes moved to the \
             device, {downloaded} bytes moved to the host\n\n\
             On the host, most costly first\n{}\nOn the device\n{}",
            table(host_columns, host),
            table(["op", "types", "runs"], device),
        )
    }
}

/// Columns are two or more spaces apart.
fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = std::iter::once(heads.map(String::from)).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let mut text = String::new();
    for row in &rows {
        for (cell, width) in row.iter().zip(widths).take(N - 1) {
            let _ = write!(text, "{cell:width$}  ");
        }
        let _ = writeln!(text, "{}", row[N - 1]);
    }
    text
}
