#!/bin/sh
# Lays out in FOLDER a Python environment with PROJECT, which works at PLACE on a machine of another kind.
# Needs uv, which picks wheels for that machine, and the same version of Python as it has.
set -eu
python=$1 arch=$2 project=$3 folder=$4 place=$5

version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
case $arch in
    arm64) processor=aarch64 ;;
    amd64) processor=x86_64 ;;
    *) echo "The architecture is arm64 or amd64, not $arch." >&2; exit 1 ;;
esac
packages=lib/python$version/site-packages

uv build --quiet --python "$python" --wheel --out-dir "$folder/wheel" "$project"
uv pip install --quiet --python "$python" --python-platform "$processor-manylinux_2_35" --only-binary :all: \
    --link-mode copy --refresh-package leafwatch --target "$folder/$packages" "$folder"/wheel/*.whl
rm -r "$folder/wheel"
# These name the machine that built it.
rm -rf "${folder:?}/$packages/bin" "$folder/$packages/.lock" "$folder/$packages"/*.dist-info/direct_url.json \
    "$folder/$packages"/*.dist-info/uv_*.json
# The service cannot write here, so it would compile everything anew at each start.
"$python" -m compileall -q -f --invalidation-mode unchecked-hash -d "$place/$packages" "$folder/$packages"

mkdir "$folder/bin"
ln -s "/usr/bin/python$version" "$folder/bin/python"
printf 'home = /usr/bin\ninclude-system-site-packages = false\n' > "$folder/pyvenv.cfg"
cat > "$folder/bin/leafwatch" <<END
#!$place/bin/python
from leafwatch.cli import main

if __name__ == "__main__":
    main()
END
chmod 755 "$folder/bin/leafwatch"
