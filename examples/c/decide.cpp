// Selects a model by name, fills its inputs by name, and runs it:
//
//     tosa-opt ../models --emit-crate -o policies
//     cargo build --release --manifest-path policies/Cargo.toml
//     c++ decide.cpp -I policies/include policies/target/release/libpolicies.a -o decide
//     ./decide policy

#include "policies.h"

#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "policy";
    std::vector<char> memory(policies_memory_bytes(name, 1));
    policies_model *model = policies_open(name, 1, memory.data(), memory.size());
    if (!model) {
        std::fprintf(stderr, "no model is named %s; there are:", name);
        for (size_t index = 0; policies_name(index); index++)
            std::fprintf(stderr, " %s", policies_name(index));
        std::fprintf(stderr, "\n");
        return 1;
    }

    const std::pair<const char *, int64_t> features[] = {
        {"callee_size", 40}, {"loop_depth", 1}, {"constant_arguments", 2}};
    for (const auto &feature : features) {
        void *input = policies_input(model, feature.first, sizeof(int64_t));
        if (!input) {
            std::fprintf(stderr, "%s has no input %s\n", name, feature.first);
            return 1;
        }
        *static_cast<int64_t *>(input) = feature.second;
    }

    if (const char *error = policies_run(model)) {
        std::fprintf(stderr, "%s\n", error);
        return 1;
    }
    policies_tensor output;
    for (size_t index = 0; policies_output_at(model, index, &output); index++)
        std::printf("output %s: %s, rank %zu\n", output.name, output.element, output.rank);
    if (const void *decision = policies_output(model, "inline", sizeof(int32_t)))
        std::printf("inline: %d\n", *static_cast<const int32_t *>(decision));
    policies_close(model);
}
