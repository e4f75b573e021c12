# shellcheck shell=bash
# Part of ./run: installs the compiler and the emulator of each target, and stops the emulator.

toolchains=.deps/toolchains

# need_conda_compiler TARGET PLATFORM VERSION: conda-forge's GCC, whose C++ library is built for old glibc too.
need_conda_compiler() {
  need_conda "$1" "GCC $3 with glibc 2.28 for $2" "gxx_impl_$2=$3" "sysroot_$2=2.28"
  # This file would make each binary look for libraries in the compiler's folder.
  rm -f "$toolchains/$1"/lib/gcc/*/*/specs
}

# Sets `dart` to the system's, or else to conda-forge's.
need_dart() {
  dart=$(command -v dart || echo "$PWD/$toolchains/dart/bin/dart")
  [[ ! -x $dart ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "Install Dart, or micromamba to get it from conda-forge, and run this again." >&2
    exit 1
  fi
  echo "Installing Dart into $toolchains/dart"
  micromamba create --yes --quiet --prefix "$PWD/$toolchains/dart" --override-channels --channel conda-forge dart-sdk=3
}

# need_conda NAME PURPOSE PACKAGE...: an environment of conda-forge's packages in $toolchains/NAME.
need_conda() {
  [[ ! -e $toolchains/$1/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "$2 comes from conda-forge. Install micromamba, and run this again." >&2
    exit 1
  fi
  echo "Installing $2 into $toolchains/$1"
  rm -rf "${toolchains:?}/$1"
  micromamba create --yes --quiet --prefix "$PWD/$toolchains/$1" --override-channels --channel conda-forge "${@:3}"
  touch "$toolchains/$1/installed"
}

# The headers for a wheel. For Windows, also the import library, and a Python that tests it under Wine.
need_target_python() {
  case $1 in
    linux) need_conda python-linux "Python 3.11" --platform linux-64 --no-deps python=3.11 ;;
    win64) need_conda python-win64 "Python 3.11 for Windows" --platform win-64 python=3.11 numpy ;;
  esac
}

# PyPI's PyTorch would bring gigabytes of CUDA.
need_hub() {
  need_conda hub "PyTorch for the CPU" python=3.11 pip 'pytorch=2.13=cpu_generic*' 'torchvision=0.28=cpu*'
  "$toolchains/hub/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile -r requirements/hub.txt
}

# Installing wine32 would bring in a second architecture, and upgrade much of the system to match it. Its files are
# unpacked here instead, from package lists of its own.
need_wine32() {
  local home=$PWD/$toolchains/wine32 package
  [[ ! -e $home/installed ]] || return 0
  echo "Unpacking 32-bit Wine into $toolchains/wine32"
  rm -rf "$home"
  mkdir -p "$home"/apt/{lists/partial,cache}
  local apt=(apt-get -qq -o APT::Architectures::=i386 -o "Dir::State::Lists=$home/apt/lists"
    -o "Dir::Cache=$home/apt/cache" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update || echo "Some package lists could not be read; trying with those there are."
  (cd "$home/apt" && "${apt[@]}" download wine32:i386 libwine:i386 wine)
  for package in "$home"/apt/*.deb; do dpkg -x "$package" "$home"; done
  # As libwine's installation would: Wine cannot start without zlib, and takes only a copy that is marked as its own.
  local zlib=$home/usr/lib/i386-linux-gnu/wine/i386-windows/zlib1.dll
  cp /usr/i686-w64-mingw32/lib/zlib1.dll "$zlib"
  printf 'Wine builtin DLL\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none
  rm -rf "$home/apt"
  touch "$home/installed"
}

need_toolchain() {
  case $1 in
    # Without the preloader, the heap can land on an address that Wine needs, and the program then fails to start.
    win64) need_packages g++-mingw-w64-x86-64-posix llvm wine wine64 wine64-preloader ;;
    win32)
      need_packages g++-mingw-w64-i686-posix llvm libc6-i386 libz-mingw-w64
      need_wine32
      ;;
    aarch64)
      need_packages qemu-user
      need_conda_compiler aarch64 linux-aarch64 14.3
      ;;
    linux)
      need_packages qemu-user
      need_conda_compiler linux linux-64 12.4
      ;;
  esac
}

# Wine's server would otherwise linger for some seconds.
stop_wine() {
  tools/emulate win64 --stop
  tools/emulate win32 --stop
}

# Caffe 1.0, a peer in the benchmark. The solver cannot meet its pins, so it is installed by its address, after them.
need_caffe() {
  [[ ! -e $toolchains/caffe/installed ]] && command -v micromamba >/dev/null || return 0
  echo "Installing Caffe into $toolchains/caffe"
  local prefix=(--yes --quiet --prefix "$PWD/$toolchains/caffe") channel=(--override-channels --channel conda-forge) address
  micromamba create "${prefix[@]}" "${channel[@]}" python=3.7 libopencv=4.3.0 hdf5=1.10.6 boost=1.72 protobuf=3.12.3 \
    glog=0.4 gflags=2.2 lmdb leveldb 'snappy<1.2' 'libblas=*=*openblas' scikit-image=0.16 scipy six
  address=$(micromamba search --json "${channel[@]}" caffe=1.0=py37h3ef49ce_210 | grep -o '"url": "[^"]*' | cut -d'"' -f4)
  micromamba install "${prefix[@]}" "$address"
  touch "$toolchains/caffe/installed"
}
