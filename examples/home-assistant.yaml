# A Home Assistant package: each notice and lasting fault of every Leafwatch node becomes one notification.
# Save it as packages/leafwatch.yaml, and put your phone's action in place of notify.notify.

automation:
  - id: leafwatch_notify
    alias: Leafwatch notices to a phone
    mode: queued
    max: 1000
    triggers:
      - trigger: mqtt
        topic: leafwatch/+/notice
        qos: 1
      - trigger: mqtt
        topic: leafwatch/+/alert
        qos: 1
      # Retained, so it brings what was sent while Home Assistant was away.
      - trigger: mqtt
        topic: leafwatch/+/recent
        qos: 1
    conditions: "{{ trigger.payload_json is defined and trigger.payload_json is mapping }}"
    actions:
      - repeat:
          for_each: >-
            {% set got = trigger.payload_json %}
            {{ got.alerts + got.get('notices', []) if 'alerts' in got else [got] }}
          sequence:
            - variables:
                item: "{{ repeat.item }}"
                # Short, so that a thousand fit in an attribute; the letter keeps it from being read as a number.
                key: "k{{ md5(item.id)[:10] }}"
            # A node of release 0.2 sends no notices, and its alerts have no block. All of those go through.
            - alias: A notice, or a fault that no notice will tell of
              condition: template
              value_template: >-
                {{ 'title' in item or 'block' not in item
                   or (item.kind == 'fault' and item.subject not in ['leaf-wetness', 'rain-gauge', 'gap']) }}
            - alias: Not a repeat
              condition: template
              value_template: "{{ key not in (state_attr('sensor.leafwatch_notified', 'keys') or []) }}"
            - alias: Still current, or from a node whose clock cannot tell
              condition: template
              value_template: "{{ not item.time_trusted or as_datetime(item.valid_until) > now() }}"
            - action: notify.notify
              data:
                title: >-
                  {{ item.node }}:
                  {{ item.title if 'title' in item else 'Test' if item.subject == 'test'
                     else 'Fault ended' if item.level == 'none' else item.kind | capitalize }}
                  {{- ' in ' ~ item.block if item.get('block') else '' }}
                message: >-
                  {{ item.message }}
                  {{- '' if item.time_trusted else " (The node's clock was not set: this may be old.)" }}
            # Only now, so that a notification that failed is tried again.
            - event: leafwatch_notified
              event_data:
                key: "{{ key }}"
            - wait_template: "{{ key in (state_attr('sensor.leafwatch_notified', 'keys') or []) }}"
              timeout: 5

# Remembers the last thousand notifications, also across a restart.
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
