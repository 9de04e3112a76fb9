//! The request for one cell, and its result.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};

use crate::model::{RecordedCall, RunResult, Termination};
use crate::sandbox::{DISPLAY_DEVICE, GuestOutput};

const VALUE_MEDIA_TYPE: &str = "text/plain";
const EXIT_MEDIA_TYPE: &str = "application/x-exit";
/// Neither can contain a script.
const IMAGE_MEDIA_TYPES: [&str; 2] = ["image/png", "image/jpeg"];
const MAX_IMAGE_COUNT: usize = 1000;

/// Source code for [`Interpreter::run`](super::Interpreter::run). A string converts to one.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// The source code.
    pub source: String,
    /// Replaces the interpreter's time limit.
    pub time_limit: Option<Duration>,
    /// Replaces the interpreter's wall-clock limit.
    pub wall_limit: Option<Duration>,
    /// The [`RunResult::calls`] of an earlier run of this cell. Their results are used, and no
    /// host function is called.
    pub recording: Option<Vec<RecordedCall>>,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(source: T) -> Self {
        let source = source.into();
        Self {
            source,
            ..Self::default()
        }
    }
}

/// An image that a cell displayed, such as a figure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Image {
    /// `image/png` or `image/jpeg`.
    pub media_type: &'static str,
    /// The bytes of the image file. JSON shows them in base64.
    #[serde(serialize_with = "serialize_base64")]
    pub data: Vec<u8>,
}

fn serialize_base64<S: Serializer>(data: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(data))
}

/// The result of one cell.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CellResult {
    /// The cell's termination, output and resource usage. An uncaught exception is exit status 1.
    #[serde(flatten)]
    pub run: RunResult,
    /// The representation of the cell's final expression, if it has one with a value.
    pub value: Option<String>,
    /// The images that the cell displayed.
    pub images: Vec<Image>,
    /// Whether the cell met a limit, trapped or ended the process, so that its changes to variables
    /// and files were discarded.
    pub rolled_back: bool,
    /// Whether the cell called its language's `exit`, which ends only the cell.
    #[serde(skip)]
    pub(crate) requests_exit: bool,
}

/// Removes one display record from the start of the untrusted `input`, and returns its media type
/// and its data.
fn read_record<'a>(input: &mut &'a [u8]) -> Option<(&'a str, &'a [u8])> {
    let header = input.split_off(..=memchr::memchr(b'\n', input)?)?;
    let (media_type, length) = str::from_utf8(header).ok()?.trim_end().split_once(' ')?;
    Some((
        media_type,
        input.split_off(..length.parse::<usize>().ok()?)?,
    ))
}

impl CellResult {
    pub(super) fn new(output: GuestOutput, rolled_back: bool) -> Self {
        let (mut value, mut images, mut requests_exit) = (None, Vec::new(), false);
        let mut records = output.get_device_output(DISPLAY_DEVICE);
        while let Some((media_type, data)) = read_record(&mut records) {
            requests_exit |= media_type == EXIT_MEDIA_TYPE;
            if media_type == VALUE_MEDIA_TYPE {
                value = Some(String::from_utf8_lossy(data).into_owned());
            } else if let Some(media_type) =
                IMAGE_MEDIA_TYPES.into_iter().find(|it| *it == media_type)
                && images.len() < MAX_IMAGE_COUNT
            {
                let data = data.to_vec();
                images.push(Image { media_type, data });
            }
        }
        let mut run = output.result;
        if run.exit_code.take_if(|status| *status < 0).is_some() {
            run.termination = Termination::CompileError;
        }
        Self {
            run,
            value,
            images,
            rolled_back,
            requests_exit,
        }
    }
}
