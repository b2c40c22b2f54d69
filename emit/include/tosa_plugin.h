/* The interface of user kernels, for `tosa-run --plugin` and for a generated C library. */

#ifndef TOSA_PLUGIN_H
#define TOSA_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A dense tensor in row-major order. */
typedef struct {
  const char *element; /* The MLIR type name: "f32", "i8", "ui8", "bf16", ... */
  size_t rank;
  const size_t *shape;
  void *data; /* Aligned for its elements. */
} tosa_tensor;

/* One call of a kernel. All pointers are valid until the kernel returns. */
typedef struct {
  const tosa_tensor *operands; /* Their data must not be written. */
  size_t operand_count;
  const tosa_tensor *results; /* The kernel writes every element. */
  size_t result_count;
  const char *domain;        /* The `domain_name` of a tosa.custom op, or "". */
  const uint8_t *attributes; /* Its `implementation_attrs`, not NUL-terminated. */
  size_t attribute_bytes;
} tosa_call;

typedef struct {
  /* The `operator_name` of a tosa.custom op, or the name of a declared function. */
  const char *name;
  /* Returns NULL on success, or an error message that outlives the call. Must not throw. */
  const char *(*run)(const tosa_call *call);
} tosa_kernel;

/* A plug-in defines this. It returns a static table, which ends with a NULL name. */
const tosa_kernel *tosa_kernels_v1(void);

#ifdef __cplusplus
}
#endif

#endif
