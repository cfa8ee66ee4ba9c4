source: homeassistant 2025.12.0
checked: "2027-01-02"
packages: [homeassistant.helpers.template]
templates:
  - names: [homeassistant.helpers.template.Template]
    positional: [template, hass]
    text: template
    syntax: jinja
    variables: [variables]
    fills: [render, async_render]
    injects:
      now: &clock {rule: clock-in-prefix, what: the time}
      utcnow: *clock
    constants:
      homeassistant.helpers.llm.DATE_TIME_PROMPT: "{{ now().strftime('%H:%M:%S') }} {{ now().strftime('%Y-%m-%d') }}\n"
