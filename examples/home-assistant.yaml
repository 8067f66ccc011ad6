# A Home Assistant package: each alert of every Leafwatch node becomes one notification.
# Save it as packages/leafwatch.yaml, and put your phone's action in place of notify.notify.

automation:
  - id: leafwatch_notify
    alias: Leafwatch alerts to a phone
    mode: queued
    max: 1000
    triggers:
      - trigger: mqtt
        topic: leafwatch/+/alert
        qos: 1
      # Retained, so it brings the alerts that were raised while Home Assistant was away.
      - trigger: mqtt
        topic: leafwatch/+/recent
        qos: 1
    conditions: "{{ trigger.payload_json is defined and trigger.payload_json is mapping }}"
    actions:
      - repeat:
          for_each: "{{ trigger.payload_json.get('alerts', [trigger.payload_json]) }}"
          sequence:
            - variables:
                alert: "{{ repeat.item }}"
                # Short, so that a thousand fit in an attribute; the letter keeps it from being read as a number.
                key: "k{{ md5(alert.id)[:10] }}"
            - alias: Not a repeat
              condition: template
              value_template: "{{ key not in (state_attr('sensor.leafwatch_notified', 'keys') or []) }}"
            - alias: Still current, or from a node whose clock cannot tell
              condition: template
              value_template: "{{ not alert.time_trusted or as_datetime(alert.valid_until) > now() }}"
            - action: notify.notify
              data:
                title: "Leafwatch: {{ alert.subject }} ({{ alert.level }})"
                message: >-
                  {{ alert.node }}: {{ alert.message }}
                  {{- '' if alert.time_trusted else " (The node's clock was not set: this may be old.)" }}
            # Only now, so that a notification that failed is tried again.
            - event: leafwatch_notified
              event_data:
                key: "{{ key }}"
            - wait_template: "{{ key in (state_attr('sensor.leafwatch_notified', 'keys') or []) }}"
              timeout: 5

# Remembers the last thousand alerts, also across a restart.
template:
  - triggers:
      - trigger: event
        event_type: leafwatch_notified
    sensor:
      - name: Leafwatch notified
        unique_id: leafwatch_notified
        device_class: timestamp
        state: "{{ now() }}"
        attributes:
          keys: "{{ (this.attributes.get('keys', []) + [trigger.event.data.key])[-1000:] }}"
