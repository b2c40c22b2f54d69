//! Implements `ToRust` from a list of fields.

/// Implements `ToRust`, and a `Debug` that prints the same text. It must be invoked in the module that
/// defines the type. The patterns are exhaustive, so an omitted field or variant is a compile error.
///
/// ```text
/// impl_to_rust!(Unit);
/// impl_to_rust!(Tuple<T>(first, second));
/// impl_to_rust!(Record<const N> { field, other_field });
/// impl_to_rust!(enum Choice { Unit, Tuple(first), Record { field } });
/// ```
///
/// The prefix `@keep_debug` is for an enum that derives `Debug`.
macro_rules! impl_to_rust {
    (@keep_debug enum $name:ident {
        $($variant:ident $(($($element:ident),+))? $({ $($field:ident),+ })?),+ $(,)?
    }) => {
        impl $crate::to_rust::ToRust for $name {
            fn write_rust(&self, writer: &mut $crate::to_rust::RustWriter) {
                writer.write_type(concat!(module_path!(), "::", stringify!($name)));
                match self {
                    $(Self::$variant $(($($element),+))? $({ $($field),+ })? => {
                        writer.write_text(concat!("::", stringify!($variant)));
                        $(writer.write_arguments(&[$($element),+]);)?
                        $(writer.write_fields(&[$((stringify!($field), $field)),+]);)?
                    })+
                }
            }
        }
    };
    (@debug [$($parameters:tt)*] $type:ty) => {
        impl<$($parameters)*> core::fmt::Debug for $type {
            fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                formatter.write_str(&$crate::to_rust::RustWriter::default().format(self))
            }
        }
    };
    (@struct [$($parameters:tt)*] $type:ty, $name:ident
        $(($($element:ident),+))? $({ $($field:ident),+ $(,)? })?
    ) => {
        impl<$($parameters)*> $crate::to_rust::ToRust for $type {
            fn write_rust(&self, writer: &mut $crate::to_rust::RustWriter) {
                let Self $(($($element),+))? $({ $($field),+ })? = self;
                writer.write_type(concat!(module_path!(), "::", stringify!($name)));
                $(writer.write_arguments(&[$($element),+]);)?
                $(writer.write_fields(&[$((stringify!($field), $field)),+]);)?
            }
        }
        impl_to_rust!(@debug [$($parameters)*] $type);
    };
    (enum $name:ident $variants:tt) => {
        impl_to_rust!(@keep_debug enum $name $variants);
        impl_to_rust!(@debug [] $name);
    };
    ($name:ident<$(const $size:ident),+> $fields:tt) => {
        impl_to_rust!(@struct [$(const $size: usize),+] $name<$($size),+>, $name $fields);
    };
    ($name:ident<$($type:ident),+> $fields:tt) => {
        impl_to_rust!(@struct [$($type: $crate::to_rust::ToRust),+] $name<$($type),+>, $name $fields);
    };
    ($name:ident $($fields:tt)?) => {
        impl_to_rust!(@struct [] $name, $name $($fields)?);
    };
}
