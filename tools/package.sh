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

# package_source TARGET: any cross build has the source of every dependency, since it can use none of the system's.
package_source() {
  local folder
  folder=$PWD/build/$1/staging/$(sed -E 's/-(win|linux-).*/-source/' "build/$1/sdk/name")
  rm -rf "$folder"
  mkdir -p "$folder"
  git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$folder"
  cmake --install "build/$1" --prefix "$folder" --component dependencies >/dev/null
  archive "$folder" tar.gz
}
