//! The passes of `mlir-opt` that are not implemented, for a more specific error than "unknown
//! flag".

/// The name prefixes of lowerings and of the passes of other dialects.
const FAMILY_PREFIXES: &str = "acc affine amdgpu arith arm async buffer bufferization convert emitc \
    empty-tensor expand finalize fold gpu linalg llvm loop-invariant lower math memref mlprogram \
    normalize nvgpu nvvm omp one-shot openacc resolve rocdl scf shard sparse spirv test tosa-test \
    tosa-to transform vector xegpu xevm";

const OTHER_PASSES: &str = "bubble-down-memory-space-casts composite-fixed-point-pass \
    control-flow-sink decorate-spirv-composite-type-layout drop-equivalent-buffer-results \
    duplicate-function-elimination eliminate-empty-tensors enable-arm-streaming \
    ensure-debug-info-scope-on-llvm-func finalizing-bufferize flatten-memref form-expressions \
    func-bufferize generate-runtime-verification int-range-optimizations launch-func-to-vulkan \
    lift-cf-to-scf map-memref-spirv-storage-class mem2reg mesh-spmdization \
    offload-livein-value-canonicalization optimize-allocation-liveness outline-shape-computation \
    ownership-based-buffer-deallocation pre-sparsification-rewrite print-ir \
    promote-buffers-to-stack reconcile-unrealized-casts reify-result-shapes \
    remove-shape-constraints sccp set-llvm-module-datalayout shape-to-shape-lowering \
    sharding-propagation simplify-depthwise-conv slice-analysis-test snapshot-op-locations \
    sparsification sparsification-and-bufferization sparsifier sroa stage-sparse-ops \
    strip-func-quant-types topological-sort tosa-deserialize-json tosa-downgrade-1-1-to-1-0 \
    tosa-serialize-json wrap-emitc-func-in-class";

/// Returns true if `flag`, without its dashes, names a pass of `mlir-opt` that is not built in.
pub fn is_upstream_pass(flag: &str) -> bool {
    let in_family = |family| flag.strip_prefix(family).is_some_and(|rest| rest.starts_with('-'));
    FAMILY_PREFIXES.split(' ').any(in_family) || OTHER_PASSES.split(' ').any(|name| name == flag)
}
