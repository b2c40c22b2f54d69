// Supplies a user kernel from C:
//
//     tosa-opt ../user-kernel/models --emit-crate -o medians
//     cargo build --release --manifest-path medians/Cargo.toml
//     cc median.c -I medians/include medians/target/release/libmedians.a -o median
//     ./median

#include "medians.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_i32(const void *left, const void *right) {
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

static const char *sort_values(const tosa_call *call) {
    const tosa_tensor *values = &call->operands[0], *sorted = &call->results[0];
    if (strcmp(values->element, "i32") != 0 || values->rank != 1)
        return "expected a vector of i32";
    for (size_t index = 0; index < values->shape[0]; index++)
        if (((const int32_t *)values->data)[index] < 0)
            return "a value is negative";
    memcpy(sorted->data, values->data, values->shape[0] * sizeof(int32_t));
    qsort(sorted->data, values->shape[0], sizeof(int32_t), compare_i32);
    return NULL;
}

static void print_median(medians_model *model, const int32_t values[5]) {
    memcpy(medians_input(model, "values", 5 * sizeof(int32_t)), values, 5 * sizeof(int32_t));
    const char *error = medians_run(model);
    if (error)
        printf("%s\n", error);
    else
        printf("median: %d\n", *(const int32_t *)medians_output(model, "median", sizeof(int32_t)));
}

int main(void) {
    static const tosa_kernel kernels[] = {{"sort", sort_values}, {NULL, NULL}};
    static char memory[MEDIANS_MEDIAN_MEMORY_BYTES];
    medians_model *model = medians_open("median", 1, memory, sizeof memory);
    if (!model)
        return 1;

    const int32_t values[5] = {9, 2, 7, 1, 4}, invalid[5] = {9, -2, 7, 1, 4};
    print_median(model, values); // an error, since the kernel is missing
    medians_set_kernels(model, kernels);
    print_median(model, values);
    print_median(model, invalid);
    medians_close(model);
}
