//! Implements vector operations in terms of one hardware register.

/// Reinterprets a register as another register type.
///
/// # Safety
///
/// `A` and `B` must be SIMD register types, or arrays of integers.
#[inline(always)]
#[allow(dead_code, reason = "WebAssembly has one register type")]
pub unsafe fn cast<A, B>(register: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: the sizes are equal, and every bit pattern is valid in `B`.
    unsafe { core::mem::transmute_copy(&register) }
}

/// Defines `name(a, b) = expression;` as a method that applies the expression to each register.
///
/// With `features`, the expression is in a function that has those target features. Its intrinsics are
/// then inlined and optimized once, and not at each use, which saves a tenth of the compile time.
macro_rules! registerwise {
    (
        features: $features:literal, $type:ident<$flag:ident>, $indices:tt
        $($name:ident($first:ident $(, $rest:ident)*) = $body:expr;)+
    ) => {$(
        #[inline(always)]
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
        fn $name(self $(, $rest: Self)*) -> Self {
            #[inline]
            #[target_feature(enable = $features)]
            fn map_registers<const $flag: bool>(
                $first: $type<$flag> $(, $rest: $type<$flag>)*
            ) -> $type<$flag> {
                registerwise!(@all $type $indices [$first $($rest)*] $body)
            }
            // SAFETY: `Self` proves that the CPU supports the features.
            unsafe { map_registers(self $(, $rest)*) }
        }
    )+};
    (#[$inline:meta] $indices:tt $($name:ident($first:ident $(, $rest:ident)*) = $body:expr;)+) => {$(
        #[$inline]
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
        fn $name(self $(, $rest: Self)*) -> Self {
            let $first = self;
            registerwise!(@all Self $indices [$first $($rest)*] $body)
        }
    )+};
    (@all $type:ident [$($index:literal),+] $vectors:tt $body:expr) => {
        // SAFETY: `Self` proves that the CPU supports the intrinsics, and casts are between
        // registers.
        unsafe { $type([$(registerwise!(@one $index $vectors $body)),+]) }
    };
    (@one $index:literal [$($vector:ident)+] $body:expr) => {{
        // Unlike a call of `cast`, `transmute` leaves the optimizer nothing to inline.
        $(let $vector = core::mem::transmute($vector.0[$index]);)+
        core::mem::transmute($body)
    }};
}
pub(crate) use registerwise;

/// Defines `zip_blocks` from the low and the high interleaving intrinsic of each element size.
#[allow(unused_macros, reason = "other architectures use `block_shuffles!`")]
macro_rules! zip_blocks {
    ($features:literal, $type:ident$(<$flag:ident>)?; $($size:pat => $low:ident, $high:ident;)+) => {
        #[inline(always)]
        fn zip_blocks<const SIZE: usize>(self, b: Self) -> [Self; 2] {
            #[inline]
            #[target_feature(enable = $features)]
            fn zip_registers<const SIZE: usize $(, const $flag: bool)?>(
                mut low: $type$(<$flag>)?,
                mut high: $type$(<$flag>)?,
            ) -> [$type$(<$flag>)?; 2] {
                for index in 0..low.0.len() {
                    let (a, b) = (low.0[index], high.0[index]);
                    (low.0[index], high.0[index]) = match SIZE {
                        $($size => ($low(a, b), $high(a, b)),)+
                    };
                }
                [low, high]
            }
            // SAFETY: `Self` proves that the CPU supports the features.
            unsafe { zip_registers::<SIZE $(, $flag)?>(self, b) }
        }
    };
}
#[allow(unused_imports, reason = "as for the macro")]
pub(crate) use zip_blocks;
