#!/bin/sh
# Installs what `pytest -m unity` needs on Debian or Ubuntu: Mono to run C#, as Unity does, and the
# .NET SDK for its C# 9 compiler and .NET Standard 2.1 references, into .toolchain/.
# Debian's own compiler stops at C# 7.2, and SDK 10 no longer ships those references.
set -eu

sdk="$(cd "$(dirname "$0")/.." && pwd)/.toolchain/dotnet"

# mono-devel, not just the runtime: it holds the netstandard.dll that forwards to Mono's libraries.
# gcc assembles and links what Mono compiles ahead of time.
if ! dpkg -s mono-devel gcc >/dev/null 2>&1; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get -qq -o DPkg::Lock::Timeout=600 update
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-install-recommends mono-devel gcc >/dev/null
fi

if [ ! -x "$sdk/lib/dotnet/dotnet" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "The C# compiler comes from conda-forge: install micromamba, then run this again." >&2
        exit 1
    fi
    micromamba create -q -y -p "$sdk" -c conda-forge dotnet-sdk=8.0.408
fi
