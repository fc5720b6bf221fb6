# shellcheck shell=bash
# Sourced by what builds the tests. Sets FEATURES to the arguments that add those of a cluster, if its servers are there to test with.

mongodb_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/enfilade-mongodb
export PATH=$PATH:/usr/sbin:$mongodb_prefix/bin

# Debian has no MongoDB, so it comes from conda-forge.
install_mongodb() {
  if ! command -v mongod >/dev/null && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$mongodb_prefix" --channel conda-forge mongodb=8 >&2
  fi
}

FEATURES=()
if command -v mongod >/dev/null && command -v nats-server >/dev/null; then
  # shellcheck disable=SC2034 # It is for whoever has sourced this.
  FEATURES=(--features cluster)
fi
