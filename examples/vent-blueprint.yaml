# A Home Assistant blueprint. Save it as blueprints/automation/leafwatch/vent.yaml.

blueprint:
  name: Open a vent against condensation
  description: >-
    Opens a vent while Leafwatch sees a risk of condensation, unless the house is too cold.
    It closes the vent when the risk has ended or the house has become too cold.
  domain: automation
  input:
    risk:
      name: The block's condensation risk
      selector:
        entity:
          filter: { integration: mqtt, domain: binary_sensor, device_class: problem }
    vent:
      name: Vent
      selector:
        entity:
          filter: { domain: cover }
    temperature:
      name: The block's air temperature
      selector:
        entity:
          filter: { domain: sensor, device_class: temperature }
    cold:
      name: Too cold to vent
      description: Below this temperature the vent closes. It opens again two degrees higher.
      selector:
        number: { min: 0, max: 100, mode: box }
    warm:
      name: Too warm to close
      description: From this temperature up, the vent stays open when the risk has ended.
      selector:
        number: { min: 0, max: 100, mode: box }
    wait:
      name: Wait before closing
      description: This also rides out a restart of the node.
      default: { minutes: 5 }
      selector:
        duration:

mode: queued
trigger_variables:
  risk: !input risk
  temperature: !input temperature
  cold: !input cold
  warm: !input warm

triggers:
  - id: open
    trigger: template
    value_template: "{{ is_state(risk, 'on') and states(temperature) | float(cold) >= cold + 2 }}"
  - id: cold
    trigger: template
    value_template: "{{ states(temperature) | float(cold) < cold }}"
  # Also when the risk has become unknown, so that a dead node leaves no vent open all night.
  - id: ended
    trigger: state
    entity_id: !input risk
    from: "on"
    for: !input wait

actions:
  - choose:
      - conditions: "{{ trigger.id == 'open' }}"
        sequence:
          - action: cover.open_cover
            target:
              entity_id: !input vent
      - conditions: "{{ states(temperature) | float(cold) < warm }}"
        sequence:
          - action: cover.close_cover
            target:
              entity_id: !input vent
