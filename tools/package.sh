# shellcheck shell=bash
# Part of ./run: makes the archives in dist/. Each is one folder, which has the archive's name.

# archive FOLDER zip|tar.gz: moves FOLDER into an archive, and brings dist/SHA256SUMS up to date.
archive() {
  local name=${1##*/}
  mkdir -p dist
  rm -f "dist/$name.$2"
  if [[ $2 == zip ]]; then
    (cd "$1/.." && cmake -E tar cf "$OLDPWD/dist/$name.zip" --format=zip "$name")
  else
    tar -czf "dist/$name.tar.gz" --sort=name --owner=0 --group=0 --numeric-owner -C "$1/.." "$name"
  fi
  rm -rf "$1"
  (cd dist && sha256sum -- tensorling-* >SHA256SUMS)
  echo "Wrote dist/$name.$2"
}

package_sdk() {
  local folder sums
  folder=$PWD/build/$1/staging/$(<"build/$1/sdk/name")
  rm -rf "$folder"
  cmake --install "build/$1" --prefix "$folder" --strip >/dev/null
  cmake --install "build/$1" --prefix "$folder" --component sdk >/dev/null
  sums=$(cd "$folder" && find . -type f -printf '%P\0' | LC_ALL=C sort -z | xargs -0 sha256sum)
  echo "$sums" >"$folder/SHA256SUMS"
  if [[ $1 == win* ]]; then archive "$folder" zip; else archive "$folder" tar.gz; fi
}

# package_wheel linux|win64: from the objects of that target's build, so the engine is not compiled again.
package_wheel() {
  need_python package
  need_target_python "$1"
  [[ -d build/$1/python/tensorling ]] || cmake "build/$1"
  cmake --build "build/$1" --target tensorling_python tensorling_cli
  local platform=manylinux_2_28_x86_64
  [[ $1 == linux ]] || platform=win_amd64
  _PYTHON_HOST_PLATFORM=$platform "$tools/python" -m build --quiet --wheel --no-isolation --outdir dist \
    -Ccmake.source-dir=python/prebuilt -Cbuild.targets=all -Ccmake.define.BUILT="$PWD/build/$1"
}

# package_source TARGET: any cross build has the source of every dependency, since it can use none of the system's.
package_source() {
  local folder
  folder=$PWD/build/$1/staging/$(sed -E 's/-(win|linux-).*/-source/' "build/$1/sdk/name")
  rm -rf "$folder"
  mkdir -p "$folder"
  git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$folder"
  cmake --install "build/$1" --prefix "$folder" --component dependencies >/dev/null
  need_python package
  "$tools/python" -m build --quiet --sdist --no-isolation --outdir dist -Csdist.include=/.deps "$folder"
  archive "$folder" tar.gz
}
