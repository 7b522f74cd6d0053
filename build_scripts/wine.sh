#!/bin/bash
# Builds the Windows executable on Debian, under Wine, and runs the process tests against it.
#
#   build_scripts/wine.sh                   install, freeze and test
#   build_scripts/wine.sh install           Wine, and Python and .NET for Windows, under build/wine
#   build_scripts/wine.sh freeze [OPTIONS]  into dist/windows, with freeze.py's options
#   build_scripts/wine.sh test [ARGUMENTS]  with pytest's arguments
#   build_scripts/wine.sh csharp            the Unity package's process tests, with both launchers, on .NET for Windows
#
# pytest itself runs under Wine, so that the pipes and file locks are Windows' kind.
set -euo pipefail
cd "$(dirname "$0")/.."

home=$PWD/build/wine
python=$home/python
export WINEPREFIX=$home/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=;ucrtbase=n,b'

windows_python() {
    # Python under Wine dies if its output is a plain file.
    wine "$python/python.exe" "$@" </dev/null 2>&1 | cat
}

install_wine() {
    local sudo=()
    [ "$(id -u)" -eq 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" apt-get install -y -qq --no-install-recommends wine wine64
}

install_python() {
    if ! command -v micromamba >/dev/null; then
        echo "This needs micromamba to fetch a Windows Python. Install it and run this again." >&2
        exit 1
    fi
    rm -rf "$python"
    micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.11 dotnet-runtime=8
    rm -rf "${python:?}/lib" "${python:?}/bin" # lib/ would hide Lib/
    cp "$python"/Library/bin/{ffi,lib,zlib}*.dll "$python/DLLs/" # not through PATH, which the build would inherit

    # pip judges markers by this machine, so the packages that only Windows needs are named here.
    python3 -c 'from build_scripts.freeze import requirements; print(*requirements(False), sep="\n")' >"$home/requirements.txt"
    python3 -m pip install --quiet --no-compile --target "$python/Lib/site-packages" --platform win_amd64 \
        --python-version 3.11 --only-binary=:all: -c build_scripts/constraints.txt -r "$home/requirements.txt" \
        colorama pefile pywin32-ctypes hypothesis psutil pytest pytest-timeout
}

install() {
    command -v wine >/dev/null || install_wine
    install_python
    wineboot --init
    winecfg -v win10
    wineserver --wait
    # Wine 8's own C runtime lacks functions that NumPy calls.
    cp --remove-destination "$python/ucrtbase.dll" "$WINEPREFIX/drive_c/windows/system32/"
}

freeze() {
    WINEPATH="Z:$python" windows_python build_scripts/freeze.py --no-venv --dist dist/windows "$@"
}

run_tests() {
    [ $# -gt 0 ] || set -- tests/test_serve.py tests/test_train.py tests/frozen/test_{full_build,other_commands}.py
    export MOCKINGBIRD_BUILD="Z:$PWD/dist/windows/mockingbird"
    export MOCKINGBIRD_PROGRAM="'$MOCKINGBIRD_BUILD/mockingbird.exe'"
    # Players may lack the Visual C++ runtime, so Wine's own must not make up for a file that the build lacks.
    WINEDLLOVERRIDES+=';msvcp140,msvcp140_1,msvcp140_2,vcruntime140,vcruntime140_1,vcomp140,concrt140=n'
    windows_python -m pytest -m "not unity and not window" "$@"
}

run_csharp() {
    export WINEDLLOVERRIDES=${WINEDLLOVERRIDES#mscoree=;} # Wine loads no .NET assembly without it
    # Left out: one test needs Unix's run bits, and one the real program. The third throws twice on one thread, which
    # no .NET 8 thread survives under Wine 8.
    MOCKINGBIRD_RUNTIMES="wine wine-native" python3 -m pytest -m unity tests/unity \
        -k "other_runtimes and ProcessTests and not RunBit and not NoFlights and not BackOff" "$@"
}

case "${1:-all}" in
    install) install ;;
    freeze) freeze "${@:2}" ;;
    test) run_tests "${@:2}" ;;
    csharp) run_csharp "${@:2}" ;;
    all)
        install
        freeze
        run_tests
        ;;
    *)
        echo "Usage: $0 [install | freeze [OPTIONS] | test [ARGUMENTS] | csharp]" >&2
        exit 2
        ;;
esac
