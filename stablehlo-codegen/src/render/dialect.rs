//! What differs among the languages.

use crate::kernel::{Access, Kernel, Operator, Type};

/// The name of the function in every kernel's source.
pub const ENTRY_POINT: &str = "run";

/// How a language spells a kernel. In a template, `$0`, `$1` and so on stand for the parts that
/// its field lists. The bindings are called `b0`, `b1`, ... and the shared arrays `s0`, `s1`, ...
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// The ending of a file of source.
    pub extension: &'static str,
    /// All that comes before the first statement, with the function's opening brace.
    pub preamble: fn(&Kernel) -> String,
    /// The name of a type.
    pub type_name: fn(Type) -> String,
    /// The template of an operator on its operands, where that is not C's own infix operator.
    /// `Pack` gets the vector's type and the list of its floats, and `Lane` the vector and the lane.
    pub operator: fn(Operator) -> Option<&'static str>,
    /// Defines a value: its type, its name and its expression.
    pub value: &'static str,
    /// Declares a variable: the same.
    pub variable: &'static str,
    /// The workgroup's position along each dimension.
    pub group_id: [&'static str; 3],
    /// The invocation's position in its workgroup.
    pub local_id: &'static str,
    /// An element of so many bytes: the array, the index and the offset.
    pub element: fn(u8) -> &'static str,
    /// The templates that read an element, and that write a value to one.
    pub load_and_store: fn(Access) -> [&'static str; 2],
    /// Atomically masks an element with a value.
    pub atomic_and: &'static str,
    /// Atomically sets a value's bits in an element.
    pub atomic_or: &'static str,
    /// Whether an element was the old value, and is now the new.
    pub compare_exchange: &'static str,
    /// Waits for the workgroup.
    pub barrier: &'static str,
}
