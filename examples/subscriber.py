"""Prints each alert once: python subscriber.py HOST PORT. The broker keeps them while this is not running."""

import json
import sys

from paho.mqtt import subscribe

seen = set()


def show(_client, _data, message):
    alert = json.loads(message.payload)
    if alert["id"] not in seen:
        seen.add(alert["id"])
        place = "/".join(filter(None, [alert["node"], alert.get("block")]))
        print(place, alert["level"], alert["message"], flush=True)


host, port = sys.argv[1], int(sys.argv[2])
subscribe.callback(show, "leafwatch/+/alert", 1, None, host, port, client_id="example", clean_session=False)
