//! The flags of `mlir-opt` that are not implemented, for a more specific error than "unexpected
//! argument".

const FLAGS: &str = "color debug debug-only elide-resource-data-from-bytecode emit-bytecode \
    emit-bytecode-version help-hidden help-list help-list-hidden irdl-file load load-dialect-plugin \
    load-pass-plugin log-actions-to log-mlir-actions-filter mlir-debug-counter \
    mlir-diagnostic-verbosity-level mlir-disable-diagnostic-notes mlir-enable-debugger-hook \
    mlir-generate-reproducer mlir-output-format mlir-pass-pipeline-crash-reproducer \
    mlir-pass-pipeline-local-reproducer mlir-pass-statistics-display mlir-pretty-debuginfo \
    mlir-print-assume-verified mlir-print-debug-counter mlir-print-skip-regions \
    mlir-print-stacktrace-on-diagnostic mlir-print-unique-ssa-ids mlir-print-value-users \
    mlir-timing-display mlir-use-nameloc-as-prefix mlir-very-unsafe-disable-verifier-on-parsing \
    print-all-options print-options print-pipeline-passes profile-actions-to remark-format \
    remark-policy remarks-filter remarks-filter-analyse remarks-filter-failed remarks-filter-missed \
    remarks-filter-passed remarks-output-file run-reproducer show-dialects stats time-passes \
    tosa-deserialize-schema tosa-flatbuffer-schema verify-region-info";

/// Returns true if `name`, without its dashes, is such a flag.
pub fn is_upstream_flag(name: &str) -> bool {
    FLAGS.split(' ').any(|flag| flag == name)
}
