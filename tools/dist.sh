#!/usr/bin/env bash
# Writes dist/: a release archive for each platform, and their checksums. `make dist` runs it.
# Usage: tools/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift

rm -rf dist
mkdir dist
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=tfl-${version//\//-}-$os-$arch
  case $platform in
    windows/*) binary=tfl-run.exe ;;
    */wasm) binary=tfl-run.wasm ;;
    *) binary=tfl-run ;;
  esac
  mkdir -p "dist/$name/models"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
    go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/$binary" ./cmd/tfl-run
  cp -R README.md CHANGELOG.md docs "dist/$name"
  cp models/README.md models/upscaler_*.tflite models/sample.png "dist/$name/models"
  if [[ $os == windows ]]; then
    (cd dist && zip -qr "$name.zip" "$name")
  else
    tar -C dist -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/$name"
  echo "packed $name"
done
(cd dist && shasum -a 256 tfl-* >SHA256SUMS)
