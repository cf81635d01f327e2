#!/bin/sh
# Runs Maven: the installed one if it is 3.8 or later, else a download that is checked and kept in a cache.
set -eu

version=3.9.16
sha512=831a8591fe20c8243b1dbe7d71e3244f31d1665b0804b2e825e38cbbe5ce0cafb8338851f90780735568773e0a6cd07bbec107cda0b896b008b861075358b6f6
url=${MVNW_URL:-https://archive.apache.org/dist/maven/maven-3/$version/binaries/apache-maven-$version-bin.tar.gz}
cache=$HOME/.cache/millrace
home=$cache/apache-maven-$version

cd "$(dirname "$0")"

if mvn --batch-mode --version 2>/dev/null | grep -Eq 'Apache Maven (3\.([89]|[1-9][0-9])|[4-9])\.'; then
  exec mvn "$@"
fi

if [ ! -d "$home" ]; then
  echo "Downloading Maven $version into $cache" >&2
  mkdir -p "$cache"
  # Unpacked aside and then moved, so that an interrupted download is never taken for Maven.
  work=$(mktemp -d "$cache/download.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  if ! { curl -fsSL -o "$work/maven.tar.gz" "$url" || wget -q -O "$work/maven.tar.gz" "$url"; }; then
    echo "Could not download $url. Install Maven 3.8 or later, or set MVNW_URL to a copy of that file." >&2
    exit 1
  fi
  actual=$({ sha512sum 2>/dev/null || shasum -a 512; } <"$work/maven.tar.gz")
  if [ "${actual%% *}" != "$sha512" ]; then
    echo "$url has the wrong checksum, and was not used. Try again, or install Maven 3.8 or later." >&2
    exit 1
  fi
  tar -xzf "$work/maven.tar.gz" -C "$work"
  mv "$work/apache-maven-$version" "$cache/"
  rm -rf "$work"
fi

exec "$home/bin/mvn" "$@"
