//! The machine model that planning tunes for.

mod caches;

use crate::collect::CollectVec;
use caches::HOST_CACHES;
use std::fmt;
use std::str::FromStr;
use tosa_runtime::microkernel::PANEL_BYTES;
use tosa_runtime::simd::Level;

/// The CPUs that a plan is tuned for.
///
/// A target decides tiles, packing, blocking and the algorithms of integer ops, and never a result: no
/// choice of a float algorithm or of the order of a sum reads it. A plan runs on every CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    name: &'static str,
    instruction_sets: InstructionSets,
    /// The size of the L1 data cache of one core.
    pub(crate) l1_bytes: usize,
    /// The size of the L2 cache of one core.
    pub(crate) l2_bytes: usize,
    /// The part of the last-level cache that one inference can count on.
    pub(crate) l3_bytes: usize,
    /// A step with fewer estimated cycles ends before a second thread has started on it.
    min_parallel_cycles: usize,
    /// A common multiple of the MR of the GEMM microkernels.
    pub(crate) tile_rows: usize,
    /// Whether a register tile can be a whole panel wide. If not, it is one vector wide.
    pub(crate) has_wide_tiles: bool,
    /// Whether one instruction adds four int8 products to each lane.
    pub(crate) has_int8_dot: bool,
    /// Whether one instruction adds two int8 products in 16 bits, as `vpmaddubsw` does.
    pub(crate) has_byte_pair_product: bool,
    /// Whether Arm's `usmmla` is faster than the dot product.
    pub(crate) has_int8_matrix_product: bool,
    /// Whether the core has no vector unit, and so gets the scalar kernels and a plan for little memory.
    pub(crate) is_scalar: bool,
}

/// The instruction sets that emitted code has kernels for, beside the portable ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstructionSets {
    /// Those of x86-64 and AArch64, and WebAssembly's SIMD if the compile target enables it.
    All,
    /// AVX2, with and without VNNI.
    Avx2,
    /// AVX2 and AVX-512.
    X86,
    /// NEON and its extensions.
    Neon,
    /// WebAssembly's 128-bit SIMD, whatever features the compile target enables.
    Simd128,
    /// No vector instructions.
    Scalar,
}

impl Target {
    /// Any CPU. Its plans are the same on every machine.
    pub const GENERIC: Self = Self {
        name: "generic",
        instruction_sets: InstructionSets::All,
        l1_bytes: 32 << 10,
        l2_bytes: 1 << 20,
        l3_bytes: 8 << 20,
        min_parallel_cycles: 1_500,
        tile_rows: 24,
        has_wide_tiles: true,
        has_int8_dot: true,
        has_byte_pair_product: true,
        has_int8_matrix_product: false,
        is_scalar: false,
    };

    /// AVX2 without VNNI, as from Haswell and Zen 1 on.
    pub const X86_64_V3: Self = Self {
        name: "x86-64-v3",
        instruction_sets: InstructionSets::Avx2,
        l2_bytes: 512 << 10,
        tile_rows: 12,
        has_wide_tiles: false,
        has_int8_dot: false,
        ..Self::GENERIC
    };

    /// AVX-512 with VNNI, as from Cascade Lake and Zen 4 on.
    pub const X86_64_V4: Self =
        Self { name: "x86-64-v4", instruction_sets: InstructionSets::X86, ..Self::GENERIC };

    /// NEON with the dot product, as from Neoverse N1 and Cortex-A76 on.
    pub const AARCH64: Self = Self {
        name: "aarch64",
        instruction_sets: InstructionSets::Neon,
        l1_bytes: 64 << 10,
        has_int8_dot: true,
        has_byte_pair_product: false,
        ..Self::X86_64_V3
    };

    /// NEON without the dot product, as in Cortex-A53 and Cortex-A72.
    pub const AARCH64_NO_DOT: Self =
        Self { name: "aarch64-no-dot", l1_bytes: 32 << 10, has_int8_dot: false, ..Self::AARCH64 };

    /// NEON with the int8 matrix product, as from Neoverse V1 and N2 and Cortex-A710 on.
    pub const AARCH64_I8MM: Self =
        Self { name: "aarch64-i8mm", has_int8_matrix_product: true, ..Self::AARCH64 };

    /// WebAssembly with 128-bit SIMD.
    pub const WASM32_SIMD: Self = Self {
        name: "wasm32-simd",
        instruction_sets: InstructionSets::Simd128,
        tile_rows: 4,
        has_byte_pair_product: false,
        ..Self::X86_64_V3
    };

    /// A 32-bit microcontroller, preferably with Arm's DSP extension. Its float kernels have no fused
    /// multiply-add and sum in their own order, so floats may differ from other targets in their last bits.
    pub const CORTEX_M4: Self = Self {
        name: "cortex-m4",
        instruction_sets: InstructionSets::Scalar,
        // The core has no cache. These bound the scratch of the vector kernels that it falls back to.
        l1_bytes: 2 << 10,
        l2_bytes: 128 << 10,
        min_parallel_cycles: usize::MAX,
        has_int8_dot: true,
        is_scalar: true,
        ..Self::X86_64_V3
    };

    /// The targets that have a name.
    pub const ALL: &[Self] = &[
        Self::GENERIC,
        Self::X86_64_V3,
        Self::X86_64_V4,
        Self::AARCH64_NO_DOT,
        Self::AARCH64,
        Self::AARCH64_I8MM,
        Self::WASM32_SIMD,
        Self::CORTEX_M4,
    ];

    /// Returns the target for this machine's caches, and for the instruction set `level`.
    pub fn detect_host(level: Level) -> Self {
        let nearest = match level.name() {
            "avx512" => Self::X86_64_V4,
            "avx512-no-vnni" => Self { has_int8_dot: false, ..Self::X86_64_V4 },
            "avx2-vnni" => Self { has_int8_dot: true, ..Self::X86_64_V3 },
            "neon" => Self::AARCH64_NO_DOT,
            "neon-dot" => Self::AARCH64,
            "neon-i8mm" => Self::AARCH64_I8MM,
            _ => Self::X86_64_V3,
        };
        let [l1_bytes, l2_bytes] = HOST_CACHES.unwrap_or([nearest.l1_bytes, nearest.l2_bytes]);
        Self { name: "host", ..nearest }.with_cache_sizes(l1_bytes, l2_bytes)
    }

    /// Sets the sizes of one core's L1 data cache and L2 cache. Sizes beyond those that the blocking is
    /// designed for, 16 to 64 KiB and 128 KiB to 2 MiB, are clamped.
    #[must_use]
    pub fn with_cache_sizes(self, l1_bytes: usize, l2_bytes: usize) -> Self {
        Self {
            l1_bytes: l1_bytes.clamp(16 << 10, 64 << 10),
            l2_bytes: l2_bytes.clamp(128 << 10, 2 << 20),
            ..self
        }
    }

    /// The name that `--emit-target` takes, or `host`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The instruction sets that emitted code has kernels for.
    pub fn instruction_sets(&self) -> InstructionSets {
        self.instruction_sets
    }

    /// Returns true if a step of this many estimated `cycles` is worth splitting among threads.
    pub(crate) fn is_worth_threads(&self, cycles: usize) -> bool {
        cycles > self.min_parallel_cycles
    }

    /// Returns true if one product of `i16` pairs is at least as fast as two of bytes. Arm has no such product.
    pub(crate) fn prefers_int16_products(&self) -> bool {
        self.has_byte_pair_product && !self.is_scalar || !self.has_int8_dot
    }

    /// KC, in 4-byte steps along K: a panel of weights and the prefetched next one fit L2 beside the inputs.
    pub(crate) fn kc(&self) -> usize {
        match self.has_wide_tiles {
            true => self.l2_bytes * 3 / 16 / PANEL_BYTES,
            // The inputs of a row of tiles must also stay in L1.
            false => (self.l2_bytes / 4 / PANEL_BYTES).min(self.l1_bytes / 64),
        }
    }

    /// The size of an operand that stays in L2 while the other operands of a GEMM stream through it.
    pub(crate) fn resident_bytes(&self) -> usize {
        self.l2_bytes * 3 / 8
    }

    /// The size of the transformed inputs and products of one Winograd task.
    pub(crate) fn winograd_block_bytes(&self) -> usize {
        self.l2_bytes / 2
    }

    /// The size up to which Winograd's transformed weights are cheap to read again for every few tiles.
    pub(crate) fn small_weight_bytes(&self) -> usize {
        self.l2_bytes * 5 / 32
    }

    /// The size of the rows that depth-first fusion computes in one iteration.
    pub(crate) fn line_buffer_bytes(&self) -> usize {
        self.l2_bytes * 3 / 8
    }

    /// The size of one tile of attention scores.
    pub(crate) fn attention_tile_bytes(&self) -> usize {
        self.l2_bytes * 5 / 8
    }

    /// The size of all registers of a fused elementwise program.
    pub(crate) fn register_file_bytes(&self) -> usize {
        self.l1_bytes / 2
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::GENERIC
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|target| target.name == name).ok_or_else(|| {
            let names = Self::ALL.iter().map(Self::name).collect_vec();
            format!("unknown target {name:?}; the targets are {}", names.join(", "))
        })
    }
}
