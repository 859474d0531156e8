# shellcheck shell=bash
# What scripts/run, scripts/test and .ci/run share: finding or installing dependencies, and building.
# All of it prints to stderr, because stdout belongs to the results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
missing=()

# need PACKAGES TEST...: notes Debian's packages as missing if the test fails. Testing for the thing
# itself accepts it from anywhere: conda, environment modules, a build of one's own.
need() {
    local packages
    read -ra packages <<<"$1"
    "${@:2}" >/dev/null 2>&1 || missing+=("${packages[@]}")
}

has_program() {
    local program
    for program; do
        PATH=$PATH:/usr/sbin command -v "$program" && return
    done
}

has_llvm() {
    [[ -n ${LLVM_DIR:-}${LLVM_ROOT:-} || -d /usr/lib/llvm-22/lib/cmake/llvm ]] ||
        [[ $(llvm-config --version) == 22.* ]]
}

has_hdf5() {
    [[ -n ${HDF5_ROOT:-} ]] || pkg-config hdf5 || has_program h5cc
}

# Installing the package again would bring the same version.
refuse_old_glib() {
    local least=2.68
    if pkg-config glib-2.0 2>/dev/null && ! pkg-config --atleast-version=$least glib-2.0; then
        echo "mca-sweep needs GLib $least or later, and this is $(pkg-config --modversion glib-2.0)."
        echo "docs/install.md says how to get a later one, without root."
        exit 1
    fi
} >&2

need_to_run() {
    need gcc has_program "${CC:-cc}"
    need g++ has_program "${CXX:-c++}"
    need cmake has_program cmake
    need ninja-build has_program ninja make
    need pkg-config has_program pkg-config
    need llvm-22-dev has_llvm
    need libzstd-dev pkg-config libzstd
    need libhdf5-dev has_hdf5
    need libgsl-dev pkg-config gsl
    need libglib2.0-dev pkg-config glib-2.0
    refuse_old_glib
    need libjansson-dev pkg-config jansson
    need libyaml-dev pkg-config yaml-0.1
    need libmuparser-dev pkg-config muparser
    need libdeflate-dev pkg-config libdeflate
    need "python3-h5py python3-matplotlib" "$root/scripts/find-python" h5py matplotlib
}

need_to_record() {
    need qemu-user has_program qemu-x86_64 qemu-aarch64 qemu-execve-aarch64
}

need_to_test() {
    need_to_run
    need qemu-user has_program qemu-x86_64
    need lld-22 has_program ld.lld-22
    need libc6-arm64-cross test -e /usr/aarch64-linux-gnu/lib/libc.so.6
    need libcunit1-dev pkg-config cunit
    need clang-22 has_program clang-22
    need gfortran has_program gfortran
    need rustc has_program rustc
    need hdf5-tools has_program h5dump
    need "python3-pytest python3-xarray python3-h5netcdf python3-netcdf4 python3-pandas" \
        "$root/scripts/find-python" h5py matplotlib pytest xarray h5netcdf netCDF4 pandas
    need python3-scipy "$root/scripts/find-python" pytest xarray scipy
    # The tests of clusters and packages are for root on Debian, and skipped for others.
    if ((EUID == 0)) && has_program apt-get >/dev/null; then
        need libopenmpi-dev pkg-config mpi-c
        need openmpi-bin has_program mpirun
        need slurm-wlm has_program slurmctld
        need munge has_program munged
        need iproute2 has_program ip
        need strace has_program strace
        need dpkg-dev has_program dpkg-shlibdeps
        need file has_program file
        need git has_program git
    fi
}

give_up() {
    echo "$1" >&2
    printf '  %s\n' "${missing[@]}" >&2
    echo "docs/install.md has other ways to get them, one of them without root." >&2
    exit 1
}

# Debian starts a package's daemons on installing it, and at every boot. The tests start their own.
apt_install_without_daemons() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy"
        chmod +x "$policy"
    fi
    services=()
    for service in munge slurmd slurmctld; do
        [[ -e /etc/init.d/$service ]] || services+=("$service")
    done
    apt_install || exit
    for service in "${services[@]}"; do
        update-rc.d "$service" disable || exit
    done
)

apt_install() {
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-remove \
        --no-upgrade --no-install-recommends "${missing[@]}" </dev/null
}

install_missing() {
    ((${#missing[@]})) || return 0
    has_program apt-get >/dev/null ||
        give_up "This system has no apt-get. Install what Debian calls:"
    as_root=()
    if ((EUID != 0)); then
        has_program sudo >/dev/null || give_up "There is no sudo. Ask root to install:"
        as_root=(sudo)
    fi
    # Only clang 22 compiles C kernels for every CPU, and only QEMU records programs. The rest works
    # without them, so they come along with other packages and are not the reason for an install.
    [[ " ${missing[*]} " == *" clang-22 "* ]] || need clang-22 has_program clang-22
    [[ " ${missing[*]} " == *" qemu-user "* ]] || need_to_record
    echo "Installing ${missing[*]}"
    # One dead source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update </dev/null || true
    local installer=apt_install
    [[ " ${missing[*]} " != *" slurm-wlm "* ]] || installer=apt_install_without_daemons
    "$installer" ||
        give_up "Could not install these. On Debian 12, LLVM 22 is in bookworm-security."
    missing=()
} >&2

find_omp_header() {
    compgen -G '/usr/lib/llvm-*/lib/clang/*/include/omp.h'
}

# Debian holds the OpenMP files of one clang at a time. This lends the header to the others.
use_any_omp_header() {
    mkdir -p "$root/build/omp"
    ln -sf "$(find_omp_header | tail -n 1)" "$root/build/omp/omp.h"
    export C_INCLUDE_PATH=$root/build/omp
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    local generator=()
    if [[ ! -e $1/CMakeCache.txt ]] && has_program ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S "$root" -B "$1" "${generator[@]}" "${@:2}"
} >&2

# build FOLDER [TARGET...]
build() {
    cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${2:-all}" \
        "${@:3}"
} >&2

# run_tests FOLDER [CTEST OPTION...]
run_tests() {
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}
