//! Disables the instruction sets that a target lacks, by substituting constants in the runtime's source.

use tosa_exec::InstructionSets;

/// A text in the runtime's source, and its replacement.
pub(super) type Substitution = (&'static str, &'static str);

const NO_X86: Substitution = (r#"all(target_arch = "x86_64", target_feature = "sse2")"#, "false");
const NO_NEON: Substitution = (r#"all(target_arch = "aarch64", target_feature = "neon")"#, "false");
const SIMD128: &str = r#"all(target_arch = "wasm32", target_feature = "simd128")"#;
const NO_SIMD128: Substitution = (SIMD128, "false");
const ALWAYS_SIMD128: Substitution = (SIMD128, r#"target_arch = "wasm32""#);
const NO_AVX512: Substitution = ("WITH_AVX512: bool = true", "WITH_AVX512: bool = false");

pub(super) fn list_substitutions(instruction_sets: InstructionSets) -> &'static [Substitution] {
    match instruction_sets {
        InstructionSets::All => &[],
        InstructionSets::Avx2 => &[NO_NEON, NO_SIMD128, NO_AVX512],
        InstructionSets::X86 => &[NO_NEON, NO_SIMD128],
        InstructionSets::Neon => &[NO_X86, NO_SIMD128],
        InstructionSets::Simd128 => &[NO_X86, NO_NEON, ALWAYS_SIMD128],
        InstructionSets::Scalar => &[NO_X86, NO_NEON, NO_SIMD128],
    }
}
