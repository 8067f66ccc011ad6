#!/bin/sh
# Installs what the Home Assistant tests need into a folder, and prints the path of its Python:
#   export LEAFWATCH_HA_PYTHON=$(tools/install_home_assistant.sh /tmp/home-assistant)
set -eu
folder=${1:?name the folder to install into}
python=$folder/bin/python
{
    [ -x "$python" ] || micromamba create --yes --quiet --prefix "$folder" --channel conda-forge 'python>=3.14.2,<3.15' uv
    # The other two are what its MQTT integration imports, at the versions that this release names.
    "$folder/bin/uv" pip install --quiet --python "$python" \
        homeassistant==2026.12.4 paho-mqtt==2.1.0 aiohasupervisor==0.11.0
} >&2
echo "$python"
