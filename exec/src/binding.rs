//! Borrowed inputs and outputs of an inference, selected by name or by index.

use crate::collect::CollectVec;
use crate::element::TensorElement;
use crate::error::{Error, ErrorKind};
use crate::plan::{ArenaTensor, Plan};
use crate::spec::TensorInfo;
use std::fmt;
use tosa_runtime::types::View;

/// Selects an input or an output. Methods take a `usize` or a string, and convert it to this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TensorKey<'a> {
    /// An index into [`Model::inputs`](crate::Model::inputs) or [`Model::outputs`](crate::Model::outputs).
    Index(usize),
    /// A [`TensorInfo::name`].
    Name(&'a str),
}

impl TensorKey<'_> {
    /// Returns the index in `tensors`. `role` is `"input"` or `"output"`, for the error message.
    pub(crate) fn find_index(
        self,
        role: &'static str,
        tensors: &[TensorInfo],
    ) -> Result<usize, Error> {
        let index = match self {
            Self::Index(index) => (index < tensors.len()).then_some(index),
            Self::Name(name) => tensors.iter().position(|tensor| tensor.name == name),
        };
        index.ok_or_else(|| {
            let key = match self {
                Self::Index(index) => index.to_string(),
                Self::Name(name) => format!("{name:?}"),
            };
            let known = tensors.iter().map(|tensor| tensor.name.clone()).collect_vec();
            ErrorKind::UnknownTensor { role, key, known }.into()
        })
    }
}

impl From<usize> for TensorKey<'_> {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl<'a> From<&'a str> for TensorKey<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl<'a> From<&'a String> for TensorKey<'a> {
    fn from(name: &'a String) -> Self {
        Self::Name(name)
    }
}

/// The value of one input, borrowed from the caller. [`Session::run_borrowed`](crate::Session::run_borrowed)
/// validates it.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub(crate) key: TensorKey<'a>,
    pub(crate) view: View<'a>,
}

impl<'a> Input<'a> {
    /// Binds `values`, in row-major order, to the input with the name or index `key`.
    pub fn new<T: TensorElement>(
        key: impl Into<TensorKey<'a>>,
        shape: &'a [usize],
        values: &'a [T],
    ) -> Self {
        Self::from_view(key, View { element: T::ELEMENT, shape, bytes: T::to_bytes(values) })
    }

    /// Binds a view, such as [`Tensor::view`](crate::Tensor::view) or an output of another session.
    pub fn from_view(key: impl Into<TensorKey<'a>>, view: View<'a>) -> Self {
        Self { key: key.into(), view }
    }
}

/// The outputs of a session's last inference, borrowed from its arena.
#[derive(Clone, Copy)]
pub struct Outputs<'a> {
    pub(crate) infos: &'a [TensorInfo],
    pub(crate) plan: &'a Plan,
    pub(crate) arena: &'a [u8],
}

impl<'a> Outputs<'a> {
    /// Returns the element type, shape and bytes of the output with the name or index `key`.
    pub fn view<'k>(&self, key: impl Into<TensorKey<'k>>) -> Result<View<'a>, Error> {
        Ok(self.get_view(key.into().find_index("output", self.infos)?))
    }

    /// Returns the elements of the output with the name or index `key`, in row-major order.
    pub fn values<'k, T: TensorElement>(
        &self,
        key: impl Into<TensorKey<'k>>,
    ) -> Result<&'a [T], Error> {
        let index = key.into().find_index("output", self.infos)?;
        T::cast_view(self.get_view(index))
            .ok_or_else(|| create_element_type_error::<T>(&self.infos[index]))
    }

    /// Returns the name and the view of each output, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a str, View<'a>)> + use<'a> {
        let outputs = *self;
        let infos = self.infos.iter().enumerate();
        infos.map(move |(index, info)| (info.name.as_str(), outputs.get_view(index)))
    }

    fn get_view(&self, index: usize) -> View<'a> {
        let ArenaTensor { spec, offset, .. } = &self.plan.outputs[index];
        let bytes = &self.arena[*offset..][..spec.bytes()];
        View { element: spec.element, shape: &spec.shape, bytes }
    }
}

impl fmt::Debug for Outputs<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

/// Returns the error for an access to `tensor` through the wrong Rust type `T`.
pub(crate) fn create_element_type_error<T: TensorElement>(tensor: &TensorInfo) -> Error {
    let name = tensor.name.clone();
    ErrorKind::ElementType { name, expected: tensor.element, actual: T::ELEMENT }.into()
}
