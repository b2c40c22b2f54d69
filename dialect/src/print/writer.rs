//! The output buffer, and the printing of tokens.

use std::fmt::{self, Write};
use std::io;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::aliases::Aliases;
use super::options::Options;
use crate::{Interned, Resource, TensorType};

/// The buffer size at which text is written to the sink.
const FLUSH_THRESHOLD_BYTES: usize = 64 << 10;

/// Buffers text. Without a sink, the buffer accumulates the whole output.
pub(super) struct Writer<'a> {
    pub text: String,
    pub options: &'a Options,
    pub aliases: Aliases,
    /// The resources referenced so far, by name.
    pub resources: IndexMap<String, Arc<Resource>, RandomState>,
    pub type_cache: HashMap<Interned<TensorType>, Box<str>>,
    sink: Option<&'a mut dyn io::Write>,
    /// The sink's first error. Nothing is written after it.
    result: io::Result<()>,
}

impl<'a> Writer<'a> {
    pub fn new(options: &'a Options, sink: Option<&'a mut dyn io::Write>) -> Self {
        Self {
            text: String::new(),
            options,
            aliases: Aliases::default(),
            resources: IndexMap::default(),
            type_cache: HashMap::default(),
            sink,
            result: Ok(()),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush();
        self.result
    }

    pub fn fail(&mut self, error: impl std::error::Error + Send + Sync + 'static) {
        if self.result.is_ok() {
            self.result = Err(io::Error::other(error));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.result.is_err()
    }

    fn flush(&mut self) {
        if let Some(sink) = &mut self.sink {
            if self.result.is_ok() {
                self.result = sink.write_all(self.text.as_bytes());
            }
            self.text.clear();
        }
    }

    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.text.len() >= FLUSH_THRESHOLD_BYTES {
            self.flush();
        }
    }

    /// Appends ASCII text. Long text is written to the sink without being buffered.
    pub fn push_ascii(&mut self, ascii: &[u8]) {
        if ascii.len() < FLUSH_THRESHOLD_BYTES || self.sink.is_none() {
            return self.push(str::from_utf8(ascii).expect("ASCII"));
        }
        self.flush();
        if let (Some(sink), Ok(())) = (&mut self.sink, &self.result) {
            self.result = sink.write_all(ascii);
        }
    }

    /// Runs `print`, and returns its output instead of appending it.
    pub fn capture(&mut self, print: impl FnOnce(&mut Self)) -> String {
        let (text, sink) = (std::mem::take(&mut self.text), self.sink.take());
        print(self);
        self.sink = sink;
        std::mem::replace(&mut self.text, text)
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    #[inline]
    pub fn write_int(&mut self, value: impl itoa::Integer) {
        self.push(itoa::Buffer::new().format(value));
    }

    /// Lets `write!` add text.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        self.text.write_fmt(arguments).expect("writing to a String cannot fail");
    }

    /// Prints `items` with commas between them.
    #[inline]
    pub fn write_list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.push(", ");
            }
            print(self, item);
        }
    }

    /// Prints a string literal.
    pub fn write_string(&mut self, bytes: &[u8]) {
        self.push("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.push("\\\\"),
                b' '..=b'~' if byte != b'"' => self.text.push(byte.into()),
                _ => write!(self, "\\{byte:02X}"),
            }
        }
        self.push("\"");
    }

    /// Prints `name`, quoted unless it is a bare identifier.
    pub fn write_name(&mut self, name: &str) {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'$' | b'.'));
        if is_identifier { self.push(name) } else { self.write_string(name.as_bytes()) }
    }

    pub fn write_symbol(&mut self, name: &str) {
        self.push("@");
        self.write_name(name);
    }
}
