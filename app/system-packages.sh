# shellcheck shell=bash
# Sourced by app/run, tests/run and .ci/run.

BUILD_PACKAGES=(build-essential)
DRAWING_PACKAGES=(libvulkan1 mesa-vulkan-drivers)
WINDOW_PACKAGES=(libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1)
# For the features `sound` and `gamepad`.
DEVICE_PACKAGES=(pkg-config libasound2-dev libudev-dev)
export DEVICE_PACKAGES BUILD_PACKAGES DRAWING_PACKAGES WINDOW_PACKAGES

# Installs those of the named Debian packages that are missing, and says so. Other systems are left alone, and so
# is any on which ENFILADE_NO_SYSTEM_PACKAGES is set.
install_missing() {
  command -v dpkg-query >/dev/null && [[ -z ${ENFILADE_NO_SYSTEM_PACKAGES:-} ]] || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing system packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq </dev/null >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}
