# Shell functions that install what the CI stages need, and skip what is present.

# Installs the Debian packages in the arguments.
install_debian_packages() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
    fi
}

# Creates the virtual environment in the first argument, and passes the other arguments to `pip install`.
install_python_packages() {
    [ -x "$1/bin/pip" ] || python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# The minimum supported version, so that the stages also check that emitted code builds with it.
rust_version=1.94.0

# Installs Rust in the directory in the first argument, with the conda-forge packages in the other arguments.
install_rust() {
    local packages=(rust rust-src "${@:2}")
    [ ! -e "$1/complete" ] || return 0
    rm -rf "$1"
    micromamba create -q -y -p "$1" -c conda-forge "${packages[@]/%/=$rust_version}"
    touch "$1/complete"
}

# Builds `core` for the toolchain in the first argument and the bare-metal targets in the other arguments,
# which conda-forge has no libraries for. Only this function uses unstable features.
build_core_library() {
    local target crate=$1/empty-crate
    mkdir -p "$crate"
    printf '[package]\nname = "empty"\nedition = "2024"\n[lib]\npath = "lib.rs"\n[workspace]\n' > "$crate/Cargo.toml"
    echo '#![no_std]' > "$crate/lib.rs"
    for target in "${@:2}"; do
        [ ! -d "$1/lib/rustlib/$target" ] || continue
        RUSTC=$1/bin/rustc RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cembed-bitcode=yes "$1/bin/cargo" build --quiet --release \
            -Zbuild-std=core --manifest-path "$crate/Cargo.toml" --target-dir "$crate/target" --target="$target"
        install -D -t "$1/lib/rustlib/$target/lib" "$crate/target/$target"/release/deps/lib{core,compiler_builtins}-*.rlib
    done
}
