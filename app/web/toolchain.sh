# shellcheck shell=bash
# Installs what the browser client is built with, and sets up cargo for WebAssembly. Source it from the repository's root.

# shellcheck source=app/system-packages.sh
source app/system-packages.sh

WASM_TARGET=wasm32-unknown-unknown
WEB_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/enfilade-web
export CARGO_TARGET_DIR=$WEB_CACHE/target PATH=$WEB_CACHE/tools/bin:$PATH

has_wasm_target() {
  [[ -d $(rustc --print target-libdir --target $WASM_TARGET) ]]
}

# The standard library for WebAssembly comes from rustup or, failing that, from conda-forge with a compiler to match.
install_rust() {
  local conda_rust=${XDG_CACHE_HOME:-$HOME/.cache}/enfilade-wasm
  has_wasm_target && return
  if [[ ! -x $conda_rust/bin/cargo ]]; then
    rustup target add $WASM_TARGET &>/dev/null && return
    command -v micromamba >/dev/null || { echo "Run: rustup target add $WASM_TARGET" >&2; return 1; }
    micromamba create --yes --quiet --prefix "$conda_rust" --channel conda-forge rust=1.96.0 rust-std-$WASM_TARGET=1.96.0 >&2
  fi
  export PATH=$conda_rust/bin:$PATH
}

# The command must be of just the version that the module is built with.
install_wasm_bindgen() {
  local version
  version=$(cargo pkgid --locked wasm-bindgen)
  version=${version##*@}
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $version" ]] && return
  cargo install --debug --root "$WEB_CACHE/tools" --bin wasm-bindgen --version "$version" wasm-bindgen-cli >&2
}

# Lua, zstd, meshoptimizer and ufbx are C. Elsewhere than on Debian, WASI_SDK_PATH names an unpacked wasi-sdk.
configure_c() {
  local clang=clang-22 ar=llvm-ar-22 headers=/usr/include/wasm32-wasi libraries=/usr/lib/wasm32-wasi
  if [[ -n ${WASI_SDK_PATH:-} ]]; then
    clang=$WASI_SDK_PATH/bin/clang ar=$WASI_SDK_PATH/bin/llvm-ar
    headers=$WASI_SDK_PATH/share/wasi-sysroot/include/wasm32-wasip1 libraries=$WASI_SDK_PATH/share/wasi-sysroot/lib/wasm32-wasip1
  else
    install_missing clang-22 llvm-22 wasi-libc
  fi
  local setjmp=$WEB_CACHE/setjmp
  if ! diff -q app/web/setjmp/runtime.c "$setjmp/runtime.c" &>/dev/null || [[ ! -f $setjmp/libsetjmp.a ]]; then
    mkdir -p "$setjmp"
    cp app/web/setjmp/* "$setjmp"
    (cd "$setjmp" && "$clang" --target=$WASM_TARGET -O2 -Wall -Wextra -Werror -mexception-handling -mllvm -wasm-enable-sjlj \
      -mllvm -wasm-use-legacy-eh=false -c runtime.c tag.c && "$ar" rc libsetjmp.a runtime.o tag.o)
  fi
  local flags="-I$setjmp -I$headers -DUFBX_NO_STDIO -D__wasi__ -D_WASI_EMULATED_PROCESS_CLOCKS -mexception-handling"
  export CC_wasm32_unknown_unknown=$clang CXX_wasm32_unknown_unknown=$clang AR_wasm32_unknown_unknown=$ar
  export CFLAGS_wasm32_unknown_unknown=$flags CXXFLAGS_wasm32_unknown_unknown=$flags
  # Paths are remapped so that a panic's message names no folder of the machine that built the module.
  export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-Ctarget-feature=+simd128 -L$setjmp -L$libraries -Clink-arg=-lc \
    -Clink-arg=-lwasi-emulated-process-clocks -Clink-arg=-zstack-size=4194304 --remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
}

install_rust
configure_c
